"""Videos on disk, read a frame at a time."""

import itertools
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cv2

from sep_tracking.core.camera import check_image_size
from sep_tracking.core.errors import InputError
from sep_tracking.core.values import NS_PER_S, VideoFrame
from sep_tracking.io.audio_file import cut_off

_USUAL_RATE_HZ = 25.0  # FFmpeg's own guess for a stream that states none.
_SLACK_S = 0.5  # Many containers give only a rough length.

os.environ.setdefault("OPENCV_FFMPEG_LOGLEVEL", "-8")  # Quiet; read once, when OpenCV first opens a video.


class VideoFile:
    """Any video that OpenCV's FFmpeg reads.

    rate_hz: the mean. duration_s: what the header declares, or 0. read_s: how far the latest `frames` has come.
    """

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        with self._open() as capture:
            rate_hz, n_frames = capture.get(cv2.CAP_PROP_FPS), capture.get(cv2.CAP_PROP_FRAME_COUNT)
            width, height = capture.get(cv2.CAP_PROP_FRAME_WIDTH), capture.get(cv2.CAP_PROP_FRAME_HEIGHT)
        try:
            check_image_size((round(width), round(height)))
        except InputError as error:
            raise InputError(f"{path}: {error}") from error
        self.rate_hz: float = rate_hz if rate_hz > 0 else _USUAL_RATE_HZ
        self._n_declared = max(n_frames, 0.0)
        self.duration_s: float = self._n_declared / self.rate_hz
        self.size_px = next(self.frames()).size_px  # An empty file is refused now, before anything is started for it.

    @property
    def problems(self) -> list[str]:
        """Once `frames` has ended: what was wrong with the file, one sentence each."""
        is_short = self._n_read < self._n_declared and self.read_s < self.duration_s - _SLACK_S
        return [cut_off(self.path, self.read_s, self.duration_s)] * is_short

    def frames(self) -> Iterator[VideoFrame]:
        """With the file's own times, from 0. A file that is cut off or damaged ends where it stops making sense."""
        period_ns = round(NS_PER_S / self.rate_hz)
        first_ns, stamp_ns = 0, -period_ns
        with self._open() as capture:
            for index in itertools.count():
                is_read, image = capture.read()
                if not is_read:
                    break
                time_ns = round(capture.get(cv2.CAP_PROP_POS_MSEC) * 1e6)
                first_ns = first_ns if index else time_ns
                # Raw streams have no times, and OpenCV 4.5 gives 0 for a file's last frames.
                stamp_ns = time_ns - first_ns if time_ns - first_ns > stamp_ns else stamp_ns + period_ns
                self._n_read, self.read_s = index + 1, (stamp_ns + period_ns) / NS_PER_S
                yield VideoFrame(stamp_ns, image)
        if not index:
            raise InputError(f"{self.path} holds no pictures: check that the recording was finished")

    @contextmanager
    def _open(self) -> Iterator[cv2.VideoCapture]:
        try:
            if self.path.is_fifo() or self.path.is_char_device():  # It could be opened only once.
                raise InputError(f"{self.path} is a pipe or a device: save the video to a file first")
            file = self.path.open("rb")
        except OSError as error:
            raise InputError(f"cannot read the video {self.path} ({error.strerror}): check the path") from error
        with file:
            with quiet_opencv():  # By descriptor: FFmpeg takes some names for URLs or patterns, and *.txt for a film.
                capture = cv2.VideoCapture(f"/dev/fd/{file.fileno()}", cv2.CAP_FFMPEG)
            try:
                if not capture.isOpened():
                    raise InputError(f"{self.path} is empty, damaged or not a video: give an MP4, MKV or AVI file")
                capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)  # OpenCV 4.11 leaves a phone's video on its side.
                yield capture
            finally:
                capture.release()


@contextmanager
def quiet_opencv() -> Iterator[None]:
    log = getattr(cv2.utils, "logging", cv2)  # OpenCV 4.13 moved the two functions.
    level = log.getLogLevel()
    log.setLogLevel(0)
    try:
        yield
    finally:
        log.setLogLevel(level)
