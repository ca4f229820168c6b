"""The sep-tracking command. Sub-commands import the heavy libraries only when they run, so that --help is quick."""

import atexit
import gc
import os
import sys
from io import TextIOWrapper
from typing import Any, cast

import click

from sep_tracking.cli.calibrate import calibrate
from sep_tracking.cli.check import check
from sep_tracking.cli.crosstalk import crosstalk
from sep_tracking.cli.demo import demo
from sep_tracking.cli.detect import detect
from sep_tracking.cli.enhance import enhance
from sep_tracking.cli.run import run
from sep_tracking.cli.separate import separate
from sep_tracking.cli.stopping import stoppable
from sep_tracking.cli.train import train
from sep_tracking.core.errors import InputError

_INTERRUPTED = 130  # As shells report Ctrl-C.


class _Commands(click.Group):
    """Turns whatever a user can cause into one line and an exit status."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with stoppable():
                return super().invoke(ctx)
        except InputError as error:
            raise _failure(str(error), 1) from error
        except click.UsageError as error:
            message = f"{error.format_message()} See '{(error.ctx or ctx).command_path} --help'."
            raise _failure(message, error.exit_code) from error
        except KeyboardInterrupt:
            raise _failure("interrupted; nothing was half written", _INTERRUPTED) from None
        except BrokenPipeError:  # As into `head`; click ends quietly.
            raise
        except OSError as error:
            raise _failure(str(error), 1) from error


def _failure(message: str, status: int) -> click.ClickException:
    failure: Any = click.ClickException(" ".join(message.splitlines()))
    failure.exit_code = status
    return failure


@click.group("sep-tracking", cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
def main() -> None:
    """Track and separate the people who speak around a microphone array."""
    # The matrices and images are small, so more threads would only spin. This must precede NumPy's import.
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")
    # The libraries make half a million lasting objects, which would be searched for cycles again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="replace")  # A file's name need not be UTF-8.


for command in (run, demo, check, detect, calibrate, separate, enhance, crosstalk, train):
    main.add_command(command)
