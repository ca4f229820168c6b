"""Tells the user what a long wait is for, on standard error."""

from collections.abc import Iterable, Iterator
from contextlib import AbstractContextManager
from typing import Protocol, TypeVar

import click
from numba.core import event
from tqdm import tqdm

from sep_tracking.core.values import AudioChunk
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.io.compile_notice import COMPILING, CompileNotice

_BAR = "{percentage:3.0f}% |{bar}| {n:.0f} of {total:.0f} s, {remaining} to go"
_COUNTER = "{n:.0f} s"

Item = TypeVar("Item")


class Source(Protocol):
    duration_s: float

    @property
    def read_s(self) -> float: ...


def with_progress(audio: AudioFile) -> Iterator[AudioChunk]:
    return progress(audio, audio.chunks())


def progress(source: Source, items: Iterable[Item]) -> Iterator[Item]:
    """The items, as they are read from the source. The bar is drawn only on a terminal."""
    layout = _BAR if source.duration_s else _COUNTER
    with tqdm(total=source.duration_s or None, bar_format=layout, disable=None, leave=False) as bar:
        for item in items:
            yield item
            bar.update(min(source.read_s, source.duration_s or source.read_s) - bar.n)


def warn(*problems: str) -> None:
    for problem in problems:
        _say(f"Warning: {problem}")


def compile_notice() -> AbstractContextManager[None]:
    return event.install_listener(COMPILING, CompileNotice(_say))


def _say(line: str) -> None:
    with tqdm.external_write_mode():
        click.echo(line, err=True)
