"""What the `train` sub-commands share."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import click

from sep_tracking.core.errors import InputError

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
model_option = click.option(
    "--out", required=True, type=click.Path(path_type=Path), metavar="FILE", help="The model to write, an .npz file."
)


def corpus_options(required: bool) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    speech = click.option("--speech", required=required, type=FOLDER, help="Clean speech, one voice a file.")
    noise = click.option("--noise", required=required, type=FOLDER, help="Sounds without speech.")
    return lambda command: speech(noise(command))


@contextmanager
def needing_extra() -> Iterator[None]:
    try:
        yield
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}: run pip install '.[train]' in the checkout") from error


@contextmanager
def training_into(out: Path) -> Iterator[Path]:
    """A place to save a model, which becomes `out` if the block succeeds."""
    from sep_tracking.io.output_file import staged_file

    if out.suffix != ".npz":
        raise InputError(f"{out} is no name for a model: end it in .npz")
    with needing_extra(), staged_file(out) as path:
        yield path
    click.echo(f"Wrote {out}")
