"""Prints docs/parameters.md from the settings' own declarations."""

import json
from dataclasses import Field, fields
from typing import Any

from sep_tracking.core.settings import KINDS
from sep_tracking.pipeline.settings import PipelineSettings

_INTRODUCTION = """\
# Parameters

Each is a ROS 2 parameter of its node. On the [command line](command-line.md#settings), give it in a parameter file or
as `--set node.parameter=value`. An unknown name, or a value that the table does not allow, is refused. Every node also
takes `rig`, a [rig file or name](rig.md), `use_sim_time`, and `wait_for`: the nodes that must be listening to it before
it takes input.

This page is generated: `python -m sep_tracking.io.parameter_reference > docs/parameters.md`.
"""


def parameter_reference() -> str:
    page = _INTRODUCTION
    for node, settings in PipelineSettings().by_node().items():
        page += f"\n## `{node}`\n\n| Parameter | Default | Allowed | Meaning |\n| --- | --- | --- | --- |\n"
        for field in fields(settings):
            meaning = field.metadata["help"].replace("|", r"\|")
            page += f"| `{field.name}` | `{json.dumps(field.default)}` | {_allowed(field)} | {meaning} |\n"
    return page


def _allowed(field: "Field[Any]") -> str:
    if choices := field.metadata["choices"]:
        return ", ".join(f"`{choice}`" for choice in choices)
    bounds = {"at least": field.metadata["low"], "at most": field.metadata["high"]}
    limits = [f"{words} {bound:g}" for words, bound in bounds.items() if bound is not None]
    return ", ".join([KINDS[type(field.default)], *limits])


if __name__ == "__main__":
    print(parameter_reference(), end="")
