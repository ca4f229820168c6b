"""Tells the user what a long wait is for, on standard error."""

from collections.abc import Iterator
from contextlib import AbstractContextManager

import click
from numba.core import event
from tqdm import tqdm

from sep_tracking.core.values import AudioChunk
from sep_tracking.io.audio_file import AudioFile

_BAR = "{percentage:3.0f}% |{bar}| {n:.0f} of {total:.0f} s of audio, {remaining} to go"
_COUNTER = "{n:.0f} s of audio"


def with_progress(audio: AudioFile) -> Iterator[AudioChunk]:
    """The file's chunks. The bar is drawn only on a terminal."""
    layout = _BAR if audio.duration_s else _COUNTER
    with tqdm(total=audio.duration_s or None, bar_format=layout, disable=None, leave=False) as bar:
        for chunk in audio.chunks():
            yield chunk
            bar.update(audio.read_s - bar.n)


def compile_notice() -> AbstractContextManager[None]:
    """Within it, the first kernel that is not found in numba's cache is announced."""
    return event.install_listener("numba:compile", _CompileNotice())


class _CompileNotice(event.Listener):
    _said = False

    def on_start(self, _: event.Event) -> None:
        if not self._said:
            self._said = True
            with tqdm.external_write_mode():
                click.echo("Compiling for this computer; later runs start much sooner.", err=True)

    def on_end(self, _: event.Event) -> None:
        pass
