"""Writes audio files, and fails as other writers do when the disk is full."""

import errno
import os
from collections.abc import Iterable
from pathlib import Path

import numpy as np
import soundfile


def write_audio(
    path: Path, blocks: Iterable[np.ndarray], rate_hz: int, n_channels: int, subtype: str = "", container: str = ""
) -> None:
    """blocks: (n_samples, n_channels) each. The container is by default the one that the suffix names."""
    name, n_samples = os.fsencode(path), 0
    try:
        with soundfile.SoundFile(
            name, "w", rate_hz, n_channels, subtype or None, format=container or path.suffix[1:]
        ) as file:
            for block in filter(len, blocks):
                file.write(block)
                n_samples += len(block)
        is_whole = _ends_at(name, n_samples)
    except (RuntimeError, AssertionError):  # soundfile asserts that all was written.
        is_whole = False
    if not is_whole:
        raise OSError(errno.EIO, "the audio could not be saved")


def _ends_at(name: bytes, n_samples: int) -> bool:
    """libsndfile does not tell when an encoder's last block is lost."""
    with soundfile.SoundFile(name) as file:
        if file.frames != n_samples:
            return False
        file.seek(max(0, n_samples - 1))
        return len(file.read(1)) == min(1, n_samples)
