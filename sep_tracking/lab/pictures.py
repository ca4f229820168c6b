"""Draw what a scene's camera records."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from sep_tracking.core.values import NS_PER_S, VideoFrame
from sep_tracking.io.video_writer import VideoWriter
from sep_tracking.lab.backdrop import Backdrop
from sep_tracking.lab.description import Scene
from sep_tracking.lab.figures import PARTS, Figure, figures_of
from sep_tracking.lab.view import View

_SHIFT = 4  # Corners are placed to a sixteenth of a pixel.
_SHADOW_M = np.array([[0.15 + 0.42 * np.cos(a), 0.1 + 0.36 * np.sin(a), 0] for a in np.arange(12) * np.pi / 6])
_SHADOW_DEPTH = 75  # Of 255.
_BATCH = 64  # Frames whose geometry is worked out together.


def frames_of(scene: Scene) -> Iterator[VideoFrame]:
    film, times_s, rng = scene.film, scene.frame_times_s, np.random.default_rng(scene.seed)
    view, figures = View(scene, times_s), figures_of(scene)
    backdrop, (width, height) = Backdrop(scene, view.lens), view.lens.size_px
    gains = 1 + film.exposure_drift * np.sin(times_s * rng.uniform(0.2, 0.5))
    for start_s, factor in film.exposure_steps.items():
        gains[times_s >= start_s] *= factor
    grain = (128.5 + film.noise * rng.standard_normal(2 * height * width * 3, np.float32)).clip(0, 255).astype(np.uint8)
    for frame, pose in enumerate(view.world_from_optical):
        if frame % _BATCH == 0:
            actors = [_Actor(scene, figure, times_s[frame : frame + _BATCH]) for figure in figures]
        if frame == 0 or not np.array_equal(pose, view.world_from_optical[frame - 1]):
            empty, depth_m = backdrop.seen_from(pose)
        image, step = empty.copy(), frame % _BATCH
        for actor in actors:
            actor.cast_shadow(image, depth_m, step)
        for index in np.argsort([-actor.away_m[step] for actor in actors]):
            actors[index].draw(image, depth_m, step)
        noise = grain[rng.integers(image.size) :][: image.size].reshape(image.shape)
        yield VideoFrame(round(times_s[frame] * NS_PER_S), cv2.addWeighted(image, gains[frame], noise, 1, -128))


def save_video(scene: Scene, path: Path) -> None:
    size_px = View(scene, np.zeros(1)).lens.size_px
    writer = VideoWriter(path, scene.film.rate_hz, size_px)
    for frame in frames_of(scene):
        writer.write(frame.image)
    writer.finish()


class _Actor:
    """A figure's outlines at some times."""

    def __init__(self, scene: Scene, figure: Figure, time_s: np.ndarray) -> None:
        view, (centres_m, radii_m) = View(scene, time_s), figure.balls(scene, time_s)
        feet_m = figure.source.position_m(time_s) * [1, 1, 0] + [0, 0, scene.floor_m]
        balls_away_m = np.linalg.norm(view.rays(centres_m)[..., :2], axis=2)
        self.away_m = np.linalg.norm(view.rays(feet_m)[:, :2], axis=1)
        self._figure, self._rims_px = figure, view.pixels(view.rims(centres_m, radii_m))
        self._shadows_px = view.pixels(feet_m[:, None] + _SHADOW_M)
        self._orders = np.argsort([-balls_away_m[:, balls].mean(axis=1) for balls, _ in PARTS], axis=0).T

    def cast_shadow(self, image: np.ndarray, depth_m: np.ndarray, step: int) -> None:
        outline_px = self._shadows_px[step]
        blur = 1 + 2 * int(np.clip(np.nan_to_num(np.ptp(outline_px[:, 1])) / 5, 1, 12))
        if window := _window(outline_px, image, blur):
            shade: np.ndarray = np.zeros(image[window].shape, np.uint8)
            _fill(shade, window, outline_px, (_SHADOW_DEPTH,) * 3)
            shade = cv2.blur(shade, (2 * blur + 1, blur))
            shade[np.isfinite(depth_m[window])] = 0
            image[window] = cv2.multiply(image[window], 255 - shade, scale=1 / 255)

    def draw(self, image: np.ndarray, depth_m: np.ndarray, step: int) -> None:
        rims_px = self._rims_px[step]
        if not (window := _window(rims_px.reshape(-1, 2), image, 1)):
            return
        layer = np.zeros((*image[window].shape[:2], 4), np.uint8)
        for part in self._orders[step]:
            balls, paint = PARTS[part]
            _fill(layer, window, rims_px[list(balls)].reshape(-1, 2), (*self._figure.paints[paint].tolist(), 255))
        low, high, cloth = rims_px.min(axis=(0, 1)), rims_px.max(axis=(0, 1)), self._figure.cloth
        placing = np.column_stack(
            [np.diag((high - low) / cloth.shape[1::-1]), low - (window[1].start, window[0].start)]
        )
        cloth = cv2.warpAffine(cloth, placing, layer.shape[1::-1], borderMode=cv2.BORDER_REPLICATE)
        body = cv2.multiply(cv2.cvtColor(layer, cv2.COLOR_BGRA2BGR), cloth, scale=1 / 128)
        shown = (layer[..., 3] & (depth_m[window] > self.away_m[step])).astype(np.uint8)
        image[window] = cv2.copyTo(body, shown, image[window].copy())


def _window(points_px: np.ndarray, image: np.ndarray, margin_px: int) -> tuple[slice, slice] | None:
    """The rows and columns round some points; None if they are outside the image or behind the camera."""
    if np.isnan(points_px).any():
        return None
    ends = [points_px.min(axis=0) - margin_px, points_px.max(axis=0) + margin_px + 1]
    (left, top), (right, bottom) = np.clip(ends, 0, image.shape[1::-1]).astype(int)
    return (slice(top, bottom), slice(left, right)) if left < right and top < bottom else None


def _fill(layer: np.ndarray, window: tuple[slice, slice], points_px: np.ndarray, colour: tuple[int, ...]) -> None:
    corners = (points_px - (window[1].start + 0.5, window[0].start + 0.5)) * 2**_SHIFT
    cv2.fillConvexPoly(layer, cv2.convexHull(corners.astype(np.int32)), colour, shift=_SHIFT)
