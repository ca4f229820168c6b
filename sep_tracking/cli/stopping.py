"""Makes every request to stop a KeyboardInterrupt, so that a command tidies up after itself."""

import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SIGNALS = (signal.SIGINT, signal.SIGTERM, signal.SIGHUP)
_RETRY_S = 0.02


@contextmanager
def stoppable() -> Iterator[None]:
    """Python raises it wherever it happens to be. A callback from C drops it, and numba turns it into other errors."""
    received, other_hook = list[int](), sys.unraisablehook

    def on_signal(number: int, _: object) -> None:
        received.append(number)
        raise KeyboardInterrupt

    def on_dropped(dropped: Any) -> None:
        if received and dropped.exc_type is KeyboardInterrupt:
            threading.Timer(_RETRY_S, signal.raise_signal, received[:1]).start()
        else:
            other_hook(dropped)

    heeded = [number for number in _SIGNALS if signal.getsignal(number) != signal.SIG_IGN]  # As under nohup.
    handlers = {number: signal.signal(number, on_signal) for number in heeded}
    sys.unraisablehook = on_dropped
    try:
        yield
    except Exception as error:
        if received:
            raise KeyboardInterrupt from error
        raise
    finally:
        sys.unraisablehook = other_hook
        for number, handler in handlers.items():
            signal.signal(number, handler)
