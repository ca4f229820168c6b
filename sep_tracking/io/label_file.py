"""Crosstalk labels as rows of time, channel and label."""

import csv
from collections.abc import Iterable
from pathlib import Path

import numpy as np

from sep_tracking.activity.labels import HOP_NS, NAMES, Meeting, count_speakers
from sep_tracking.core.errors import InputError
from sep_tracking.core.values import NS_PER_S
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.io.text_file import text_lines
from sep_tracking.pipeline.conversion import converted

_HOP_S = HOP_NS / NS_PER_S
_COLUMNS = ("time", "channel", "label")


def write_labels(blocks: Iterable[np.ndarray], path: Path, n_channels: int) -> np.ndarray:
    """From (n_frames, n_channels). Returns for how many seconds 0, 1, 2 and so on spoke at once."""
    n_frames, counts = 0, np.zeros(n_channels + 1)
    with path.open("w", newline="") as file:
        file.write(",".join(_COLUMNS) + "\n")
        for block in blocks:
            for frame, labels in enumerate(block.tolist(), n_frames):
                file.writelines(f"{frame * _HOP_S:.2f},{k},{NAMES[label]}\n" for k, label in enumerate(labels))
            n_frames += len(block)
            counts += np.bincount(count_speakers(block), minlength=len(counts))
    return counts * _HOP_S


def read_meeting(audio: Path) -> Meeting:
    """With the labels in the .csv file of the same name. Each row holds until its channel's next."""
    file = AudioFile(audio)
    changes = _read_changes(audio.with_suffix(".csv"), file.n_channels)
    samples = np.concatenate(list(converted(file.chunks(), file.n_channels, file.rate_hz)))
    labels = np.zeros((round(file.read_s / _HOP_S), file.n_channels), np.uint8)
    ends = np.full(file.n_channels, len(labels))
    for frame, channel, label in sorted(changes, reverse=True):
        labels[frame : ends[channel], channel], ends[channel] = label, min(frame, len(labels))
    return Meeting(samples, labels)


def _read_changes(path: Path, n_channels: int) -> list[tuple[int, int, int]]:
    """Frame, channel and label."""
    lines = [line.lower() for line in text_lines(path, "labels", "put them beside the audio")]
    rows = ([cell.strip() for cell in row] for row in csv.reader(lines, skipinitialspace=True))
    header, changes = next(rows, []), []
    if not set(_COLUMNS) <= set(header):
        raise InputError(f"{path} starts with {''.join(lines[:1])!r:.60}: start it with {','.join(_COLUMNS)}")
    for number, row in enumerate(rows, 2):
        if any(row):
            try:
                time_s, channel, label = (row[header.index(name)] for name in _COLUMNS)
                changes.append(
                    (round(float(time_s) / _HOP_S), range(n_channels).index(int(channel)), NAMES.index(label))
                )
                if changes[-1][0] < 0:
                    raise ValueError
            except (ValueError, IndexError, OverflowError) as error:
                raise InputError(
                    f"{path}, line {number} is {lines[number - 1]!r:.60}: give seconds, a channel from 0 to "
                    f"{n_channels - 1}, and one of {', '.join(NAMES)}"
                ) from error
    if not changes:
        raise InputError(f"{path} holds no labels: write a row wherever a channel's label changes")
    return changes
