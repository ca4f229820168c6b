"""demo.launch.py under the real `ros2 launch`, in a workspace where this package is built and sourced."""

import os
import signal

import pytest
from audio_common_msgs.msg import AudioDataStamped
from visualization_msgs.msg import MarkerArray

from sep_tracking.core.values import NS_PER_S
from sep_tracking.messages.common import decode_stamp

pytest.importorskip("launch_ros", reason="launch_ros is not installed; it comes with ROS 2 and has no wheel")

LAUNCH = ("ros2", "launch", "sep_tracking", "demo.launch.py", "rviz:=false")


def test_the_built_in_scene_is_tracked_and_separated_and_ctrl_c_is_quiet(graph):
    voices, pictures = graph.listen(AudioDataStamped, "speakers/audio"), graph.listen(MarkerArray, "markers")
    launch = graph.run(*LAUNCH)
    graph.wait_until(lambda: len({voice.header.frame_id for voice in voices}) >= 2)
    graph.wait_until(lambda: pictures and sum(marker.ns == "ray" for marker in pictures[-1].markers) >= 2)
    os.killpg(launch.pid, signal.SIGINT)  # As a terminal does.
    status, lines = graph.ending(launch)
    assert status == 0
    assert sum("process has finished cleanly" in line for line in lines) == 4
    assert not [line for line in lines if "Traceback" in line or "ERROR" in line]


def test_a_recording_plays_in_a_loop_with_the_given_parameters(graph, scene, recording, tmp_path):
    (tmp_path / "params.yaml").write_text("/sep_tracking/separation: {ros__parameters: {method: none}}")
    voices, pictures = graph.listen(AudioDataStamped, "speakers/audio"), graph.listen(MarkerArray, "markers")
    graph.run(*LAUNCH, f"audio:={scene}/audio.flac", f"rig:={scene}/rig.yaml", f"params:={tmp_path}/params.yaml")
    longer_ns = (recording.scene.duration_s + 2) * NS_PER_S
    graph.wait_until(
        lambda: pictures and decode_stamp(pictures[-1].markers[0]) - decode_stamp(pictures[0].markers[0]) > longer_ns
    )
    assert any(marker.ns == "ray" for marker in pictures[-1].markers)
    assert not voices


@pytest.mark.parametrize(
    ("argument", "expected"), [("params", "unknown node 'fuson': did you mean 'fusion'?"), ("audio", "rig:=")]
)
def test_a_mistake_is_named_once_and_starts_nothing(graph, tmp_path, argument, expected):
    (tmp_path / "given").write_text("/sep_tracking/fuson: {ros__parameters: {memory_s: 5.0}}")
    status, lines = graph.ending(graph.run(*LAUNCH, f"{argument}:={tmp_path}/given"))
    assert status == 1
    assert sum(expected in line for line in lines) == 1
    assert not [line for line in lines if "process started" in line]
