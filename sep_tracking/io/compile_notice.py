"""Tells why a first start is slow."""

from collections.abc import Callable

from numba.core import event

COMPILING = "numba:compile"


class CompileNotice(event.Listener):
    """A listener to the event COMPILING, which announces the first kernel that is not found in numba's cache."""

    def __init__(self, say: Callable[[str], object]) -> None:
        self._say, self._said = say, False

    def on_start(self, started: event.Event) -> None:
        if not self._said:
            self._said = True
            self._say(
                "Compiling for this computer; later starts are much quicker."
                if started.data["dispatcher"].stats.cache_path
                else "Compiling, as at every start: set NUMBA_CACHE_DIR to a writable folder to keep the result."
            )

    def on_end(self, _: event.Event) -> None:
        pass
