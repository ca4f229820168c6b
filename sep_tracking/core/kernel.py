"""The package's one way to compile a loop."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Sums may be reordered so that they vectorise; NaN and infinity keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz", "afn"}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code for later runs."""
    options: dict[str, Any] = {"fastmath": _FAST_MATH, "error_model": "numpy"}
    try:
        return cast(Function, numba.njit(cache=True, **options)(function))
    except RuntimeError:  # No folder is writable: compile at each start instead.
        return cast(Function, numba.njit(**options)(function))
