"""The whole graph without hardware: plays the built-in scene, or a recording, in a loop."""

import atexit
import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path

from ament_index_python.packages import get_package_share_path
from launch import LaunchDescription
from launch.actions import DeclareLaunchArgument, GroupAction, OpaqueFunction, Shutdown
from launch.conditions import IfCondition
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from sep_tracking.core.errors import InputError
from sep_tracking.io.audio_file import AudioFile
from sep_tracking.io.parameter_file import apply_parameter_file
from sep_tracking.io.rig_file import load_rig
from sep_tracking.lab.scenes import demo_scene
from sep_tracking.pipeline.settings import PipelineSettings

PACKAGE = "sep_tracking"
CONFIG = get_package_share_path(PACKAGE) / "config"
# Each node takes input only once its consumers are connected, so that the beginning is not lost.
CONSUMERS = {"mic_array": "tdoa separation", "tdoa": "fusion", "fusion": "separation"}
ONE_THREAD = {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # Idle BLAS threads spin.


def generate_launch_description():
    return LaunchDescription(
        [
            DeclareLaunchArgument("audio", default_value="", description="A recording to play; it needs rig."),
            DeclareLaunchArgument("rig", default_value="", description="That recording's rig: a file or a name."),
            DeclareLaunchArgument("params", default_value="", description="A parameter file for the nodes."),
            DeclareLaunchArgument("rviz", default_value="true", description="Whether to open RViz."),
            OpaqueFunction(function=graph),
        ]
    )


def graph(context):
    """Everything is checked here first, so that a mistake is reported once and not by four nodes."""
    audio, rig_name, params = (LaunchConfiguration(name).perform(context) for name in ("audio", "rig", "params"))
    if bool(audio) != bool(rig_name):
        raise InputError("a recording and its rig go together: give both audio:= and rig:=, or neither")
    # ROS itself would pass over a section whose node name is misspelt.
    settings = apply_parameter_file(PipelineSettings(), CONFIG / "demo.yaml")
    if params:
        settings = apply_parameter_file(settings, Path(params))
    if not audio:
        audio, rig_name = built_in_scene()
    rig = load_rig(rig_name)
    rig.check_stream(AudioFile(audio).n_channels)
    settings = settings.updated("mic_array", {"source": "file", "file": audio})

    nodes = [
        Node(
            package=PACKAGE,
            executable=f"{name}_node",
            name=name,
            namespace=PACKAGE,
            parameters=[{"rig": rig_name, "wait_for": CONSUMERS.get(name, ""), **asdict(values)}],
            additional_env=ONE_THREAD,
            output="screen",
            on_exit=Shutdown(),
        )
        for name, values in settings.by_node().items()
    ]
    return [*nodes, viewer(rig.frame_id)]


def built_in_scene():
    folder = Path(tempfile.mkdtemp(prefix="sep_tracking_demo_"))
    atexit.register(shutil.rmtree, folder)
    demo_scene().save(folder)
    return str(folder / "audio.flac"), str(folder / "rig.yaml")


def viewer(frame_id):
    # RViz reports a fixed frame that TF has never heard of as missing.
    anchor = ["--frame-id", frame_id, "--child-frame-id", f"{frame_id}_view"]
    return GroupAction(
        [
            Node(package="tf2_ros", executable="static_transform_publisher", arguments=anchor),
            Node(package="rviz2", executable="rviz2", arguments=["-d", str(CONFIG / "speakers.rviz"), "-f", frame_id]),
        ],
        condition=IfCondition(LaunchConfiguration("rviz")),
    )
