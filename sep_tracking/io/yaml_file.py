"""YAML as people write it: `1e-3` is a number, and a repeated key is refused instead of dropped."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import Any

import yaml

from sep_tracking.core.errors import InputError

_MOST_MB, _MOST_LEVELS, _MOST_VALUES = 4, 32, 200_000


class _Loader(yaml.SafeLoader):
    def __init__(self, source: str | bytes) -> None:
        super().__init__(source)
        self._level = self._n_values = 0
        self._extents: dict[yaml.Node, tuple[int, int]] = {}  # Each finished node's values and levels.

    def compose_node(self, parent: Any, index: Any) -> Any:
        """An alias counts as all that it stands for, since whatever walks the document meets it so."""
        line, is_alias, n_before = self.line + 1, self.check_event(yaml.AliasEvent), self._n_values
        self._check(line, 1)
        self._level += 1
        node: Any = super().compose_node(parent, index)
        self._level -= 1
        if not is_alias:
            inner = [] if node.id == "scalar" else node.value if node.id == "sequence" else chain(*node.value)
            self._extents[node] = self._n_values - n_before + 1, 1 + max([0, *(self._extents[n][1] for n in inner)])
        elif node not in self._extents:
            raise InputError(f"the alias on line {line} is inside its own anchor: write the values out")
        self._n_values = n_before + self._extents[node][0]
        self._check(line, self._extents[node][1])
        return node

    def _check(self, line: int, n_levels: int) -> None:
        if self._level + n_levels > _MOST_LEVELS:
            raise InputError(f"line {line} is nested over {_MOST_LEVELS} levels deep: check its brackets")
        if self._n_values > _MOST_VALUES:
            raise InputError(f"by line {line} it holds over {_MOST_VALUES} values, with its aliases written out")

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if isinstance(key, yaml.ScalarNode):
                if key.value in seen:
                    raise InputError(f"line {key.start_mark.line + 1} gives '{key.value}' a second time: keep one")
                seen.add(key.value)
        return super().construct_mapping(node, deep)


class _Dumper(yaml.SafeDumper):
    """Quotes the text that _Loader would take for a number."""


# YAML 1.1 takes 1e-3 and -.032 for text; YAML 1.2 and ROS take them for numbers.
yaml.add_implicit_resolver(
    "tag:yaml.org,2002:float",
    re.compile(r"[-+]?(\.\d+|\d+\.\d*|\d+(?=[eE]))([eE][-+]?\d+)?$"),
    list("-+.0123456789"),
    Loader=_Loader,
    Dumper=_Dumper,
)


def yaml_text(document: Any, *, inline_lists: bool = False) -> str:
    style = None if inline_lists else False
    return yaml.dump(document, Dumper=_Dumper, allow_unicode=True, sort_keys=False, default_flow_style=style)


def save_yaml(document: Any, path: Path, *, inline_lists: bool = False) -> None:
    path.write_text(yaml_text(document, inline_lists=inline_lists), "utf-8")


def parse_yaml(source: str | bytes) -> Any:
    try:
        return yaml.load(source, _Loader)
    except InputError:
        raise
    except yaml.MarkedYAMLError as error:
        where = f"line {error.problem_mark.line + 1}" if error.problem_mark else "it"
        raise InputError(f"{where} is not valid YAML ({error.problem}): {_cure(error)}") from error
    except (yaml.YAMLError, ValueError, LookupError, AttributeError) as error:  # The last two: as in `!!bool x`.
        raise InputError("it is not YAML text: give a YAML file, saved as UTF-8") from error


def _cure(error: yaml.MarkedYAMLError) -> str:
    if isinstance(error, yaml.constructor.ConstructorError):
        return "write only names, numbers, text and lists, without tags"
    return "check its brackets, and use plain spaces, to indent and after each colon"


@contextmanager
def yaml_document(path: Path, kind: str) -> Iterator[Any]:
    """The file's content. An InputError raised while it is being interpreted gets the file's name."""
    try:
        with path.open("rb") as file:
            source = file.read(_MOST_MB * 10**6 + 1)
    except OSError as error:
        raise InputError(f"cannot read the {kind} {path} ({error.strerror}): check the path") from error
    try:
        if len(source) > _MOST_MB * 10**6:
            raise InputError(f"it is over {_MOST_MB} MB, and so no {kind}: check the path")
        yield parse_yaml(source)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
