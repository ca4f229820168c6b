"""The annotated video: small and slow, since encoding a picture costs more than finding the people in it."""

from pathlib import Path

import cv2
import numpy as np

from sep_tracking.core.camera import Lens
from sep_tracking.core.transforms import Transform
from sep_tracking.core.values import NS_PER_S, BoxScan, SpeakerSet, VideoFrame
from sep_tracking.io.video_writer import VideoWriter
from sep_tracking.pipeline.annotation import Annotation
from sep_tracking.pipeline.placement import Placement

_WIDTH_PX = 400
_RATE_HZ, _LONG_RATE_HZ = 4, 2
_LONG_S = 600
_PATIENCE_S = 4.0  # The offline loop reads this far ahead of its results, at most.


class Film:
    """Takes a run's inputs and results as they pass. The file is in step with the recording, and exists only if there
    was an image.
    """

    def __init__(self, path: Path, placement: Placement, duration_s: float) -> None:
        self._path, self._placement = path, placement
        self._annotation = Annotation(placement, _PATIENCE_S, _WIDTH_PX)
        self._period_ns = NS_PER_S // (_RATE_HZ if duration_s <= _LONG_S else _LONG_RATE_HZ)
        self._writer: VideoWriter | None = None
        self._last_slot, self._n_written = -1, 0

    def on_input(self, item: object) -> None:
        if isinstance(item, Lens):
            self._placement.add_lens(item)
        elif isinstance(item, Transform):
            self._placement.add_transform(item)
        elif isinstance(item, VideoFrame) and self._slot(item) > self._last_slot:
            self._last_slot = self._slot(item)
            self._write(self._annotation.on_frame(item))

    def on_result(self, result: object) -> None:
        if isinstance(result, BoxScan):
            self._write(self._annotation.on_boxes(result))
        elif isinstance(result, SpeakerSet):
            self._write(self._annotation.on_speakers(result))

    def finish(self) -> None:
        self._write(self._annotation.flush())
        if self._writer:
            self._writer.finish()

    def _slot(self, frame: VideoFrame) -> int:
        return (frame.stamp_ns + 1_000_000) // self._period_ns  # A stamp may have been rounded down.

    def _write(self, frames: list[VideoFrame]) -> None:
        for frame in frames:
            if self._writer is None:
                width, height = (length + length % 2 for length in frame.size_px)  # VP8 halves the colours' size.
                self._shown = np.zeros((height, width, 3), np.uint8)
                self._writer = VideoWriter(self._path, NS_PER_S / self._period_ns, (width, height))
            for _ in range(self._slot(frame) - self._n_written):  # While the camera gave nothing.
                self._writer.write(self._shown)
            self._shown = np.asarray(cv2.resize(frame.image, self._shown.shape[1::-1]))
            self._writer.write(self._shown)
            self._n_written = self._slot(frame) + 1
