"""The trained weights of localisation, stored as plain arrays."""

from dataclasses import dataclass, fields
from functools import cache
from pathlib import Path
from typing import Any
from zipfile import BadZipFile

import numpy as np

from sep_tracking.core.errors import InputError

FORMAT = 1
SHIPPED = Path(__file__).parent / "model.npz"
Layers = tuple[np.ndarray, ...]


@dataclass(frozen=True)
class Model:
    """Layers, as `core.layers` takes them, of the bin weigher and of the bearing scorer."""

    weigher: Layers
    scorer: Layers

    def save(self, path: Path) -> None:
        named: dict[str, Any] = {
            f"{part}_{i:02}": w.astype(np.float16) for part, layers in vars(self).items() for i, w in enumerate(layers)
        }
        with path.open("wb") as file:
            np.savez(file, format=FORMAT, **named)


def _shapes(model: Model) -> list[tuple[int, ...]]:
    return [weights.shape for weights in (*model.weigher, *model.scorer)]


@cache
def load_model(path: Path = SHIPPED) -> Model:
    try:
        with np.load(path) as file:
            if file["format"] != FORMAT:
                raise ValueError(f"it has format {file['format']}, not {FORMAT}")
            names = [[name for name in sorted(file) if name.startswith(part.name)] for part in fields(Model)]
            model = Model(*(tuple(file[name].astype(np.float32) for name in part) for part in names))
        # The kernels do not check their indices.
        if path != SHIPPED and _shapes(model) != _shapes(load_model()):
            raise ValueError("its layers are not those of the shipped one")
        return model
    except (OSError, ValueError, KeyError, TypeError, EOFError, BadZipFile) as error:
        raise InputError(f"cannot load the model {path} ({error}): make one with `sep-tracking train`") from error
