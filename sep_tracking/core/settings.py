"""Settings are frozen dataclasses; ROS parameters, --set and the reference all derive from them."""

import dataclasses
import difflib
import math
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from sep_tracking.core.errors import InputError

Value = TypeVar("Value", bool, int, float, str)
SomeSettings = TypeVar("SomeSettings", bound="Settings")

KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


def setting(
    default: Value, help: str, *, low: float | None = None, high: float | None = None, choices: Iterable[str] = ()
) -> Value:
    """Declare a field. Its type is the default's; the bounds are inclusive."""
    metadata = {"help": help, "low": low, "high": high, "choices": tuple(choices)}
    return dataclasses.field(default=default, metadata=metadata)


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a misspelt name, with the nearest right one or else all of them."""
    names = list(known)
    near = difflib.get_close_matches(name, names, n=1)
    fix = f"did you mean '{near[0]}'?" if near else f"choose from {', '.join(names)}"
    return InputError(f"unknown {kind} '{name}': {fix}")


@dataclasses.dataclass(frozen=True)
class Settings:
    """Base of every stage's settings; a value out of bounds is refused, never repaired."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            object.__setattr__(self, field.name, _checked(field, getattr(self, field.name)))

    def updated(self: SomeSettings, values: Mapping[str, Any]) -> SomeSettings:
        """A copy with some values replaced."""
        names = [field.name for field in dataclasses.fields(self)]
        for name in values:
            if name not in names:
                raise unknown_name("setting", str(name), names)
        return dataclasses.replace(self, **values)


def _checked(field: "dataclasses.Field[Any]", value: Any) -> Any:
    kind, low, high, choices = type(field.default), *(field.metadata[key] for key in ("low", "high", "choices"))
    if kind is float and type(value) is int:
        value = float(value)
    if type(value) is not kind or (isinstance(value, float) and not math.isfinite(value)):
        raise InputError(f"{field.name} is {value!r}: give {KINDS[kind]}")
    if low is not None and value < low:
        raise InputError(f"{field.name} is {value}: give at least {low}")
    if high is not None and value > high:
        raise InputError(f"{field.name} is {value}: give at most {high}")
    if choices and value not in choices:
        raise unknown_name(field.name, str(value), choices)
    return value
