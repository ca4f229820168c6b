"""The package's one way to compile a loop."""

import inspect
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
OPTIONS: Any = {"fastmath": {"reassoc", "contract", "arcp", "nsz", "afn"}, "error_model": "numpy"}


@cache
def _fingerprint(folder: Path) -> int:
    """Of the sources whose kernels a kernel may call: those in its folder, in the folders above, and in core."""
    core = Path(__file__).parent
    folders = {folder, core, *(above for above in folder.parents if core.parent in above.parents)}
    sources = sorted(source for one in folders for source in one.glob("*.py"))
    return zlib.crc32(b"".join(source.read_bytes() for source in sources))


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code for later runs."""
    # numba files its cache by this name, and itself notices no change to kernels and constants from other files.
    function.__qualname__ += f"_{_fingerprint(Path(inspect.getfile(function)).parent):x}"
    try:
        return cast(Function, numba.njit(cache=True, **OPTIONS)(function))
    except RuntimeError:  # No folder is writable: compile at each start instead.
        return cast(Function, numba.njit(**OPTIONS)(function))
