"""Trained models on disk: named plain arrays and a format number. Nothing in one can run."""

import zlib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar, cast
from zipfile import BadZipFile, ZipFile

import numpy as np

from sep_tracking.core.errors import InputError

FORMAT = 1
_MOST_MB = 100
Arrays = Mapping[str, np.ndarray]
Layers = tuple[np.ndarray, ...]
Model = TypeVar("Model")


def named_layers(**networks: Layers) -> dict[str, np.ndarray]:
    return {f"{name}_{i:02}": w.astype(np.float16) for name, layers in networks.items() for i, w in enumerate(layers)}


def layers_named(arrays: Arrays, network: str) -> Layers:
    return tuple(arrays[name].astype(np.float32) for name in sorted(arrays) if name.startswith(network))


def save_arrays(path: Path, arrays: Mapping[str, Any]) -> None:
    with path.open("wb") as file:
        np.savez(file, format=FORMAT, **arrays)


def _read(path: Path) -> Arrays:
    with ZipFile(path) as archive:
        if sum(entry.file_size for entry in archive.infolist()) > _MOST_MB * 1e6:
            raise ValueError(f"it unpacks to over {_MOST_MB} MB")
        return {
            name.removesuffix(".npy"): np.lib.format.read_array(archive.open(name), allow_pickle=False)
            for name in archive.namelist()
        }


def load_arrays(path: Path, build: Callable[[Arrays], Model], command: str) -> Model:
    """build raises a ValueError if the arrays do not fit. command: the `train` sub-command that makes such a file."""
    try:
        arrays = _read(path)
        if arrays["format"] != FORMAT:
            raise ValueError(f"it has format {arrays['format']}, not {FORMAT}")
        if not all(np.isfinite(array).all() for array in arrays.values() if array.dtype.kind == "f"):
            raise ValueError("it holds values that are not numbers")
        return build(arrays)
    except (OSError, ValueError, KeyError, TypeError, EOFError, MemoryError, BadZipFile, zlib.error) as error:
        raise InputError(
            f"cannot load the model {path} ({error}): make one with `sep-tracking train {command}`"
        ) from error


def load_networks(kind: type[Model], path: Path, shipped: Path, command: str) -> Model:
    """For a named tuple of networks' layers."""

    def build(arrays: Arrays) -> Any:
        networks = [layers_named(arrays, name) for name in kind.__annotations__]
        if path != shipped:
            check_shapes(sum(networks, ()), sum(cast(tuple, load_networks(kind, shipped, shipped, command)), ()))
        return kind(*networks)

    return cast(Model, load_arrays(path, build, command))


def check_shapes(layers: Layers, shipped: Layers) -> None:
    """The kernels do not check their indices."""
    if [array.shape for array in layers] != [array.shape for array in shipped]:
        raise ValueError("its arrays are not those of the shipped one")
