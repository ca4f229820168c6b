"""Writes videos, and fails as other writers do when the disk is full."""

import errno
import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import cv2
import numpy as np

from sep_tracking.core.errors import InputError
from sep_tracking.io.video_file import VideoFile, quiet_opencv

_CODECS = {".mp4": "mp4v", ".webm": "VP80"}  # VP8 is the one that browsers and every OpenCV have, and that is quick.


class VideoWriter:
    def __init__(self, path: Path, rate_hz: float, size_px: tuple[int, int]) -> None:
        self._path, self._n_written = path, 0
        # Through a link, since a name that is not UTF-8 crashes OpenCV.
        with tempfile.TemporaryDirectory() as folder, _without_stderr():
            link = Path(folder, f"video{path.suffix}")
            link.symlink_to(path.absolute())
            codec = cv2.VideoWriter.fourcc(*_CODECS[path.suffix])
            self._writer = cv2.VideoWriter(str(link), cv2.CAP_FFMPEG, codec, rate_hz, size_px)
        if not self._writer.isOpened():
            raise OSError(errno.EIO, "OpenCV could not start a video")

    def write(self, image: np.ndarray) -> None:
        with quiet_opencv():
            self._writer.write(image)
        self._n_written += 1

    def finish(self) -> None:
        """OpenCV does not tell when a write fails, so the file is read back."""
        self._writer.release()
        with suppress(InputError):
            if sum(1 for _ in VideoFile(self._path).frames()) == self._n_written:
                return
        raise OSError(errno.EIO, "the video could not be saved")


@contextmanager
def _without_stderr() -> Iterator[None]:
    """OpenCV prints that WebM has no place for the codec's tag, and then does the right thing."""
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
