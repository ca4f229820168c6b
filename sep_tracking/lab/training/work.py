"""A training's folder of work in progress, from which a second run goes on."""

import io
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import torch

from sep_tracking.core.errors import InputError
from sep_tracking.io.output_file import staged_file

Arrays = dict[str, Any]


def claim(work: Path, options: str) -> None:
    """Refuse a folder whose work was begun with other options."""
    recipe = work / "options.txt"
    if recipe.exists() and (begun := os.fsdecode(recipe.read_bytes())) != options:
        raise InputError(f"{work} holds work begun with {begun}: give those again, or another --out")
    with staged_file(recipe) as path:
        path.write_bytes(os.fsencode(options))


def kept(folder: Path, seed: int, make: Callable[[int], Arrays]) -> Arrays:
    path = folder / f"{seed:05}.npz"
    if not path.exists():
        made = make(seed)
        with staged_file(path) as draft:
            np.savez(draft, **made)
    with np.load(path) as arrays:
        return dict(arrays)


def suspend(checkpoint: Path, *parts: Any) -> None:
    packed = io.BytesIO()  # PyTorch's own writer does not say that the disk is full.
    torch.save([part.state_dict() for part in parts], packed)
    with staged_file(checkpoint) as path:
        path.write_bytes(packed.getvalue())


def resume(checkpoint: Path, *parts: Any) -> None:
    if checkpoint.exists():
        for part, state in zip(parts, torch.load(checkpoint, "cpu", weights_only=True), strict=True):
            part.load_state_dict(state)
