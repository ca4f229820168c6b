"""What the launch files share. Mistakes are found here, so that they are reported once and not by every node."""

import atexit
import itertools
import shutil
import tempfile
from collections.abc import Iterable, Mapping
from dataclasses import asdict
from pathlib import Path
from typing import Any

from ament_index_python.packages import get_package_share_path, get_packages_with_prefixes
from launch.actions import DeclareLaunchArgument, GroupAction, LogInfo, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node
from launch_ros.parameter_descriptions import ParameterValue

from sep_tracking.core.errors import InputError
from sep_tracking.core.settings import unknown_name
from sep_tracking.io.parameter_file import load_settings
from sep_tracking.io.rig_file import load_rig

_PACKAGE = "sep_tracking"
CONFIG = get_package_share_path(_PACKAGE) / "config"
HEARING = ("mic_array", "tdoa", "fusion", "separation")
_OPTIONAL = ("crosstalk", "hri_bridge")
# Each node takes input only once its consumers are connected, so that the beginning is not lost.
_CONSUMERS = {"mic_array": ("tdoa", "separation"), "tdoa": ("fusion",), "fusion": ("separation",)}
_MISTAKE = 1  # A node's exit status when starting it again would not help.
_SHARED_ARGUMENTS = {
    "rig": ("", "A rig file, or the name of a shipped rig."),
    "preset": ("", "Shipped settings, such as cbmember or glimpsing."),
    "params": ("", "A parameter file for the nodes."),
    "rviz": ("true", "Whether to open RViz."),
    "namespace": (_PACKAGE, "Of all nodes and topics."),
    "crosstalk": ("false", "Whether to label who speaks over whom."),
    "hri_bridge": ("false", "Whether to publish the voices of REP 155."),
}


def arguments(**own: tuple[str, str]) -> list[Any]:
    """The shared launch arguments, after a file's own: each a default and a description."""
    every = own | _SHARED_ARGUMENTS
    return [DeclareLaunchArgument(name, default_value=given[0], description=given[1]) for name, given in every.items()]


def scratch_folder() -> Path:
    """One that lasts as long as the launch."""
    folder = Path(tempfile.mkdtemp(prefix=f"{_PACKAGE}_"))
    atexit.register(shutil.rmtree, folder)
    return folder


class Graph:
    """defaults: parameter files that go before the user's. shared: parameters of every node."""

    def __init__(self, context: Any, rig: str, defaults: Iterable[Path] = (), **shared: Any) -> None:
        if not rig:
            raise InputError("no rig is given: add rig:=FILE, or a shipped one such as rig:=respeaker_usb_4")
        self._context, self._shared = context, {"rig": rig, **shared}
        self.rig = load_rig(rig)
        # ROS itself would pass over a section whose node name is misspelt.
        files = [*defaults, *([Path(self["params"])] if self["params"] else [])]
        self.settings = load_settings(self["preset"], files)
        self.set("fusion", id_file=self.settings.fusion.id_file or str(scratch_folder() / "highest_id"))
        self.namespace = "/" + self["namespace"].strip("/")

    def __getitem__(self, argument: str) -> str:
        return str(LaunchConfiguration(argument).perform(self._context))

    def is_on(self, argument: str) -> bool:
        return bool(IfCondition(LaunchConfiguration(argument)).evaluate(self._context))

    def set(self, node: str, **values: Any) -> None:
        self.settings = self.settings.updated(node, values)

    def nodes(self, names: Iterable[str], remappings: Mapping[str, str] | None = None) -> list[Any]:
        """Those, and the optional ones that were asked for. One that crashes is started again."""
        stages, names = self.settings.by_node(), [*names, *filter(self.is_on, _OPTIONAL)]
        nodes = []
        for name in dict.fromkeys(names):
            if name not in stages and name not in _OPTIONAL:
                raise unknown_name("node", name, stages)
            values = asdict(stages[name]) if name in stages else {}
            values["wait_for"] = " ".join(other for other in _CONSUMERS.get(name, ()) if other in names)
            if values.get("source") == "file" and "detector" in names:
                values["wait_for"] += " detector"
            nodes.append(self.node(name, values, remappings=list((remappings or {}).items()), respawn=True))
        return nodes

    def node(self, name: str, values: Mapping[str, Any], **options: Any) -> Any:
        # Typed, or launch would read text such as a device called "2" as YAML.
        typed = {
            key: ParameterValue(value, value_type=type(value)) for key, value in {**self._shared, **values}.items()
        }
        lives = itertools.count()

        def on_exit(event: Any, _: Any) -> Any:
            """A node that has run before was set up rightly: what it now lacks, such as its card, may come back."""
            return Shutdown() if next(lives) == 0 and event.returncode == _MISTAKE else None

        return Node(
            package=_PACKAGE,
            executable=f"{name}_node",
            name=name,
            namespace=self.namespace,
            parameters=[typed],
            output="screen",
            respawn_delay=1.0,
            on_exit=on_exit,
            **options,
        )

    def viewer(self) -> Any:
        if not self.is_on("rviz"):
            return GroupAction([])
        if not {"rviz2", "tf2_ros"} <= get_packages_with_prefixes().keys():
            return LogInfo(msg="RViz is not installed, so nothing is shown: install rviz2, or add rviz:=false")
        # RViz reports a fixed frame that TF has never heard of as missing.
        frame_id = self.rig.frame_id
        anchor = ["--frame-id", frame_id, "--child-frame-id", f"{frame_id}_view"]
        rviz = Node(
            package="rviz2",
            executable="rviz2",
            namespace=self.namespace,
            arguments=["-d", str(CONFIG / "speakers.rviz"), "-f", frame_id],
            parameters=[{"use_sim_time": self._shared.get("use_sim_time", False)}],
            remappings=[(f"/{_PACKAGE}/{topic}", topic) for topic in ("markers", "bearings", "image/annotated")],
        )
        return GroupAction([Node(package="tf2_ros", executable="static_transform_publisher", arguments=anchor), rviz])
