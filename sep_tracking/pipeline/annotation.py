"""Pairs each image with the boxes and tracks of its own time, and draws them on it."""

from collections import deque
from typing import TypeVar

import numpy as np

from sep_tracking.core.transforms import inverse, moved
from sep_tracking.core.values import NS_PER_S, BoxScan, SpeakerSet, VideoFrame
from sep_tracking.pipeline.active_speaker import SPEAKING
from sep_tracking.pipeline.placement import Placement
from sep_tracking.vision.overlay import Mouth, draw_boxes, draw_mouths
from sep_tracking.vision.scaling import shrunk

_NEAR_NS = NS_PER_S // 5  # Boxes and tracks from further off than this are not shown.
_MOST_KEPT = 1000
_MOST_FRAMES = 120  # Images that all have one stamp would wait for ever.

Stamped = TypeVar("Stamped", BoxScan, SpeakerSet)


class Annotation:
    """Each method returns the images that are ready: those whose boxes and tracks have come, or are overdue.

    patience_s: how much later than an image its boxes and tracks may come. width_px: wider images are reduced to it.
    """

    def __init__(self, placement: Placement, patience_s: float = 0.3, width_px: int = 1280) -> None:
        self._placement, self._patience_ns, self._width_px = placement, round(patience_s * NS_PER_S), width_px
        self._frames: deque[tuple[VideoFrame, BoxScan]] = deque()  # Each with an empty scan of the image as it came.
        self._scans: deque[BoxScan] = deque(maxlen=_MOST_KEPT)
        self._sets: deque[SpeakerSet] = deque(maxlen=_MOST_KEPT)

    def on_frame(self, frame: VideoFrame, frame_id: str = "") -> list[VideoFrame]:
        drawn = self.flush() if self._frames and frame.stamp_ns < self._frames[-1][0].stamp_ns else []
        scale = min(1.0, self._width_px / frame.size_px[0])
        image = shrunk(frame.image, *(max(2, round(length * scale)) for length in frame.size_px))
        self._frames.append((VideoFrame(frame.stamp_ns, image), BoxScan(frame.stamp_ns, (), frame_id, frame.size_px)))
        return drawn + self._ready()

    def on_boxes(self, scan: BoxScan) -> list[VideoFrame]:
        self._keep(self._scans, scan)
        return self._ready()

    def on_speakers(self, speakers: SpeakerSet) -> list[VideoFrame]:
        self._keep(self._sets, speakers)
        return self._ready()

    def flush(self) -> list[VideoFrame]:
        return [self._drawn(*self._frames.popleft()) for _ in range(len(self._frames))]

    def _keep(self, kept: deque[Stamped], item: Stamped) -> None:
        kept.append(item)
        while abs(item.stamp_ns - kept[0].stamp_ns) > self._patience_ns + NS_PER_S:
            kept.popleft()

    def _ready(self) -> list[VideoFrame]:
        newest_ns = [kept[-1].stamp_ns if kept else -np.inf for kept in (self._scans, self._sets)]
        drawn = []
        while self._frames:
            stamp_ns, now_ns = self._frames[0][0].stamp_ns, max(*newest_ns, self._frames[-1][0].stamp_ns)
            if stamp_ns > max(min(newest_ns), now_ns - self._patience_ns) and len(self._frames) <= _MOST_FRAMES:
                break
            drawn.append(self._drawn(*self._frames.popleft()))
        return drawn

    def _drawn(self, frame: VideoFrame, original: BoxScan) -> VideoFrame:
        if scan := _nearest(self._scans, frame.stamp_ns):
            scales = np.divide(frame.size_px, scan.size_px or original.size_px or frame.size_px)
            draw_boxes(frame.image, (np.tile(scales, 2) * box.edges_px for box in scan.boxes))
        speakers = _nearest(self._sets, frame.stamp_ns)
        if speakers and speakers.speakers and (view := self._placement.view(original)):
            optical_from_world = inverse(view.world_from_optical)
            mouths = (
                Mouth(one.id, moved(optical_from_world, one.position_m), one.speaking >= SPEAKING)
                for one in speakers.speakers
            )
            draw_mouths(frame.image, mouths, view.lens.resized(frame.size_px))
        return frame


def _nearest(kept: deque[Stamped], stamp_ns: int) -> Stamped | None:
    near = [item for item in kept if abs(item.stamp_ns - stamp_ns) <= _NEAR_NS]
    return min(near, key=lambda item: abs(item.stamp_ns - stamp_ns)) if near else None
