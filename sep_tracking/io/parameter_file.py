"""Settings from and to ROS 2 parameter files, and from `node.parameter=value`."""

from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from sep_tracking.core.errors import InputError
from sep_tracking.core.settings import unknown_name
from sep_tracking.io.yaml_file import parse_yaml, save_yaml, yaml_document
from sep_tracking.pipeline.settings import PipelineSettings

_PRESETS = Path(__file__).with_name("presets")
NAMESPACE = "/sep_tracking"
_PARAMETERS = "ros__parameters"
_WILDCARDS = ("*", "**")
# Parameters of the nodes, or of ROS itself, that mean nothing to the stages.
_NODE_ONLY = ("rig", "wait_for", "use_sim_time", "start_type_description_service", "qos_overrides")


def preset_names() -> list[str]:
    return sorted(path.stem for path in _PRESETS.glob("*.yaml"))


def load_settings(preset: str = "", files: Iterable[Path] = (), assignments: Iterable[str] = ()) -> PipelineSettings:
    """The defaults, then the preset if one is named, then each file, then each `node.parameter=value`."""
    if preset and preset not in preset_names():
        raise unknown_name("preset", preset, preset_names())
    settings = PipelineSettings()
    for path in [_PRESETS / f"{preset}.yaml"] * bool(preset) + list(files):
        settings = apply_parameter_file(settings, path)
    for assignment in assignments:
        settings = apply_assignment(settings, assignment)
    return settings


def apply_parameter_file(settings: PipelineSettings, path: Path) -> PipelineSettings:
    """Nodes are known by the last part of their name. A value for one node wins over a wildcard's."""
    with yaml_document(path, "parameter file") as document:
        for (node, name), value in sorted(_values(document).items(), key=lambda item: item[0][0] not in _WILDCARDS):
            for owner in _owners(settings, name) if node in _WILDCARDS else [node]:
                settings = settings.updated(owner, {name: value})
    return settings


def apply_assignment(settings: PipelineSettings, assignment: str) -> PipelineSettings:
    """Apply one `node.parameter=value`."""
    target, equals, text = (part.strip() for part in assignment.partition("="))
    node, dot, name = target.partition(".")
    if not (equals and dot):
        raise InputError(f"'{assignment}' is not a setting: write node.parameter=value, as in separation.method=none")
    takes_text = isinstance(getattr(settings.by_node().get(node), name, ""), str)
    try:
        value = text if takes_text else parse_yaml(text)
    except InputError:
        value = text  # The setting refuses it, and says what it takes.
    return settings.updated(node, {name: value})


def save_parameter_file(settings: PipelineSettings, path: Path) -> None:
    save_parameters({node: asdict(values) for node, values in settings.by_node().items()}, path)


def save_parameters(by_node: Mapping[str, Mapping[str, Any]], path: Path) -> None:
    save_yaml({f"{NAMESPACE}/{node}": {_PARAMETERS: values} for node, values in by_node.items()}, path)


def _values(document: Any) -> dict[tuple[str, str], Any]:
    if document is None:
        raise InputError("it is empty: leave the file out to run on the defaults")
    values: dict[tuple[str, str], Any] = {}
    for full_name, parameters in _sections(document, ""):
        node = full_name.rpartition("/")[2]
        for name, value in parameters.items():
            if str(name).partition(".")[0] in _NODE_ONLY:
                continue
            if values.setdefault((node, str(name)), value) not in [value]:  # `in`, so that .nan equals itself.
                raise InputError(f"{node}.{name} is given twice, with different values: keep one")
    return values


def _sections(entry: Any, name: str) -> Iterator[tuple[str, dict[Any, Any]]]:
    """Each node's full name and parameters, with namespaces written out or nested."""
    if not isinstance(entry, dict) or (_PARAMETERS in entry and not name):
        raise InputError(
            f"'{name.lstrip('/') or 'the top level'}' is out of place: write 'NODE: {{{_PARAMETERS}: {{NAME: VALUE}}}}'"
        )
    for key, inner in entry.items():
        if key == _PARAMETERS and isinstance(inner, dict | None):
            yield name, inner or {}
        else:
            yield from _sections(inner, f"{name}/{str(key).strip('/')}")


def _owners(settings: PipelineSettings, name: str) -> list[str]:
    names = {node: asdict(values) for node, values in settings.by_node().items()}
    owners = [node for node in names if name in names[node]]
    if not owners:
        raise unknown_name("setting", name, (known for node in names for known in names[node]))
    return owners
