"""Random scenes in which people walk before a camera. A seed settles each.

voices: 16 kHz speech, one recording for each reader. pictures: BGR backgrounds; without any, a room is drawn.
"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
from scipy.ndimage import gaussian_filter1d

from sep_tracking.core.camera import Camera, Lens
from sep_tracking.core.rig import Rig
from sep_tracking.core.values import RATE_HZ
from sep_tracking.lab.description import Film, Scene, Source
from sep_tracking.lab.figures import CROWN_ABOVE_MOUTH_M
from sep_tracking.lab.room import Room
from sep_tracking.lab.scenes import rig_of, ring, sequence, unit_power, with_camera

_STEP_S = 0.1
_ELBOW_ROOM_M = 0.55
Spot = Callable[[], complex]  # Draws a place on the floor plan, x + iy.


class _Cast:
    """Adds people one by one, each keeping clear of the earlier ones."""

    def __init__(self, voices: Sequence[np.ndarray], seed: int) -> None:
        self.rng, self.seed = np.random.default_rng(seed), seed
        self.duration_s = float(self.rng.integers(20, 31))
        self.times_s = np.arange(0, self.duration_s + 2 * _STEP_S, _STEP_S)
        self._voices = [voices[index] for index in self.rng.permutation(len(voices))]
        self._paths: list[np.ndarray] = []
        self._signals: list[np.ndarray] = []

    def sector(
        self, azimuths_deg: tuple[float, float], ranges_m: tuple[float, float], mirrored: bool = False
    ) -> complex:
        side = self.rng.choice([-1, 1]) if mirrored else 1
        return complex(self.rng.uniform(*ranges_m) * np.exp(1j * side * np.radians(self.rng.uniform(*azimuths_deg))))

    def add(self, start: Spot, goal: Spot, pause_s: float, speed_m_s: float = 1.2, eye: complex | None = None) -> None:
        """pause_s: the longest pause in speech; infinity for a silent person. eye: where the camera is."""
        path = None
        while path is None:
            path = self._path(start(), goal, speed_m_s, eye)
        self._paths.append(gaussian_filter1d(path, 2.0, mode="nearest"))
        self._signals.append(self._speech(pause_s) if np.isfinite(pause_s) else np.zeros(RATE_HZ, np.float32))

    def _path(self, start: complex, goal: Spot, speed_m_s: float, eye: complex | None) -> np.ndarray | None:
        rng, path = self.rng, np.full(self.rng.integers(5, 25), start)
        for _ in range(100):
            target, stop = goal(), rng.integers(10, 55) * (rng.random() < 0.65)
            if eye is not None and self._paths and rng.random() < 0.2:  # Halt or turn in line with somebody.
                other = self._paths[rng.integers(len(self._paths))][min(len(path) + 25, len(self.times_s) - 1)]
                turn = np.angle((other - eye) / (target - eye))
                target = eye + (target - eye) * np.exp(1j * turn) if abs(turn) < 0.5 else target
            n_steps = 2 + int(abs(target - path[-1]) / (rng.uniform(1 / 3, 1) * speed_m_s * _STEP_S))
            longer = np.r_[path, np.linspace(path[-1], target, n_steps), np.full(stop, target)][: len(self.times_s)]
            is_clear = all(np.abs(longer - other[: len(longer)]).min() > _ELBOW_ROOM_M for other in self._paths)
            if is_clear and np.abs(longer).min() > 1 and np.abs(longer.imag).max() < 3.3:
                path = longer
            if len(path) == len(self.times_s):
                return path
        return None

    def _speech(self, pause_s: float) -> np.ndarray:
        rng, reader = self.rng, unit_power(self._voices[len(self._signals) % len(self._voices)])
        start_s, turns = rng.uniform(0.5, 1 + pause_s), {}
        while start_s < self.duration_s - 0.5:
            length = round(rng.uniform(2, 6) * RATE_HZ)
            ramp = np.minimum(1, np.arange(length) / 400)
            turns[start_s] = np.resize(np.roll(reader, -round(start_s * RATE_HZ)), length) * ramp * ramp[::-1]
            start_s += length / RATE_HZ + rng.uniform(0.15, 1) * pause_s
        return sequence(turns) * np.float32(10 ** (rng.normal(0, 1.5) / 20))

    def scene(self, rig: Rig, at_m: tuple[float, float], pictures: Sequence[np.ndarray] = ()) -> Scene:
        rng, height_m, sources = self.rng, rig.height_m or 0, []
        for path, signal in zip(self._paths, self._signals, strict=True):
            mouth_m = rng.uniform(1.55, 1.9) - CROWN_ABOVE_MOUTH_M - height_m
            sources.append(Source(signal, np.c_[path.real, path.imag, np.full(len(path), mouth_m)], self.times_s))
        room = Room((rng.uniform(7, 8), rng.uniform(7.2, 8), rng.uniform(2.7, 3.2)), rng.uniform(0.25, 0.45))
        film = Film(
            background=pictures[self.seed % len(pictures)] if pictures else None,
            noise=rng.uniform(1.5, 4),
            exposure_drift=rng.uniform(0, 0.08),
            exposure_steps={rng.uniform(5, 18): float(rng.choice([0.85, 1.15]))} if rng.random() < 0.3 else {},
        )
        ambient_db = rng.uniform(-38, -28)
        return Scene(rig, sources, self.duration_s, room, (*at_m, height_m), ambient_db, seed=self.seed, film=film)


def _visitors(cast: _Cast, pauses_s: Sequence[float]) -> None:
    """They come in from the side, or now and then are there from the start, and step out at times."""

    def spot(chance_inside: float) -> complex:
        if cast.rng.random() < chance_inside:
            return cast.sector((-33, 33), (1.3, 4.5))
        return cast.sector((50, 68), (1.8, 4), mirrored=True)

    for pause_s in pauses_s:
        cast.add(lambda: spot(0.2), lambda: spot(0.8), pause_s, eye=0)


def pair_scene(voices: Sequence[np.ndarray], pictures: Sequence[np.ndarray], seed: int) -> Scene:
    """Two people before two microphones beside a camera. With every fifth seed one of them never speaks."""
    cast = _Cast(voices, seed)
    _visitors(cast, [4, 4 if seed % 5 else np.inf])
    return cast.scene(with_camera(rig_of(np.array([[0, 0.1, 0], [0, -0.1, 0]]))), (2.1, 3.6), pictures)


def ring_scene(voices: Sequence[np.ndarray], pictures: Sequence[np.ndarray], seed: int) -> Scene:
    """Three people round a small ring. By the seed's remainder of 3, the last talks, never does, or is never seen."""
    cast = _Cast(voices, seed)
    _visitors(cast, ((6, 6, 6), (5, 5, np.inf), (6, 6))[seed % 3])
    if seed % 3 == 2:
        seat = cast.sector((95, 170), (1.3, 1.8), mirrored=True)
        cast.add(lambda: seat, lambda: seat + cast.sector((0, 360), (0, 0.1)), 6, 0.2)
    return cast.scene(with_camera(ring(4, 0.032)), (2.1, 3.6), pictures)


def table_scene(voices: Sequence[np.ndarray], pictures: Sequence[np.ndarray], seed: int) -> Scene:
    """Two or three people talk at once beyond a table with the array on it, under a distant camera."""
    cast = _Cast(voices, seed)
    rng, ahead = cast.rng, 1j ** int(cast.rng.integers(4))
    eye = ahead * cast.sector((165, 195), (2.8, 3.2))

    def spot() -> complex:
        return complex(ahead * complex(rng.uniform(1, 2.1), rng.uniform(-1.5, 1.5)))

    for _ in range(2 + seed % 2):
        cast.add(
            lambda: spot() if rng.random() < 0.5 else ahead * cast.sector((65, 72), (3, 3.3), True), spot, 2, eye=eye
        )
    matrix = np.array([[370.0, 0, 179.5], [0, 370, 143.5], [0, 0, 1]])
    lens = Lens((360, 288), matrix, distortion=np.array([-0.28, 0, 0, 0, 0]))
    rpy_rad = (rng.normal(0, 0.02), np.radians(15), float(np.angle(1.5 * ahead - eye)))
    camera = Camera(lens, position_m=(eye.real, eye.imag, 1.1), rpy_rad=rpy_rad)
    scene = cast.scene(replace(ring(8, 0.1), height_m=0.8, camera=camera), (3.5, 3.6), pictures)
    ends = ahead * np.array([-1.8 - 0.6j, 0.65 + 0.6j]) + 1j * ahead * rng.uniform(-0.2, 0.2)
    table_m = ((ends.real.min(), ends.imag.min(), -0.8), (ends.real.max(), ends.imag.max(), -0.02))
    return replace(scene, film=replace(scene.film, rate_hz=25.0, furniture_m=[table_m]))
