"""The nodes with a camera, TF, crashes, the speech stack's topics and the other audio_common_msgs."""

import signal
import sys
from pathlib import Path

import numpy as np
import pytest
from audio_common_msgs.msg import AudioData, AudioDataStamped
from diagnostic_msgs.msg import DiagnosticArray
from hri_msgs.msg import IdsList
from sensor_msgs.msg import Image, PointCloud2
from std_msgs.msg import Bool, UInt8
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray

from sep_tracking.core.transforms import Transform
from sep_tracking.lab.scenes import clip, ring, sequence, walk, with_camera
from sep_tracking.lab.simulation import Scene, simulate
from sep_tracking.messages.geometry import encode_transforms
from sep_tracking.messages.speakers import decode_speakers
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message

THEIR_LISTENER = """
import rclpy
from audio_common_msgs.msg import AudioStamped
from rclpy.qos import qos_profile_sensor_data
rclpy.init()
node, heard = rclpy.create_node("whisper"), []
node.create_subscription(AudioStamped, "/sep_tracking/speech/audio", heard.append, qos_profile_sensor_data)
while not (heard and max(heard[-1].audio.audio_data.int16_data) > 500):
    rclpy.spin_once(node)
info = heard[-1].audio.info
print("heard", info.format, info.channels, info.rate)
"""


def play(graph, folder, *nodes, wait_for="tdoa fusion separation"):
    for node in nodes:
        graph.start(node, rig=folder / "rig.yaml")
    graph.start(
        "mic_array", rig=folder / "rig.yaml", source="file", file=folder / "audio.flac", loop=True, wait_for=wait_for
    )


def ids(messages):
    return {int(detection.id) for message in messages for detection in message.detections}


def test_five_nodes_place_a_walker_in_the_world_and_feed_the_speech_stack(graph, tmp_path):
    walker = walk(sequence({2.5: clip("john-1")[:40_000]}), {0.3: 55, 2: 10}, 2.5)
    simulate(Scene(with_camera(ring(4, 0.04)), [walker], 7, rig_at_m=(1.8, 2.5, 1.1))).save(tmp_path)
    mount = Transform(0, "odom", "mic_array", (10, 0, 1.1), (0, 0, 1, 0))
    graph.probe.create_publisher(TFMessage, "/tf_static", qos.LATCHED).publish(encode_transforms([mount], make_message))
    tracks, frames = graph.listen(Detection3DArray, "speakers"), graph.listen(TFMessage, "/tf")
    speech, utterances = graph.listen(AudioData, "speech/audio"), graph.listen(AudioDataStamped, "utterances")
    pictures, reports = graph.listen(Image, "image/annotated"), graph.listen(DiagnosticArray, "/diagnostics")
    voices, voice = (
        graph.listen(IdsList, "/humans/voices/tracked"),
        graph.listen(AudioData, "/humans/voices/speaker_1/audio"),
    )
    labels, counts = graph.listen(PointCloud2, "crosstalk"), graph.listen(UInt8, "speaker_count")
    graph.start("detector", rig=tmp_path / "rig.yaml", file=tmp_path / "video.mp4", loop=True, loop_s=7.0)
    play(
        graph,
        tmp_path,
        "tdoa",
        "fusion",
        "separation",
        "hri_bridge",
        "crosstalk",
        wait_for="tdoa fusion separation detector",
    )
    graph.wait_until(lambda: utterances and pictures and voice and len({r.status[0].name for r in reports}) == 7)

    moment = next(m for m in map(decode_speakers, tracks) if m.speakers and m.speakers[0].speaking > 0.9)
    assert (moment.frame_id, moment.speakers[0].range_known) == ("odom", True)
    np.testing.assert_allclose(moment.speakers[0].position_m, [7.54, -0.43, 1.55], atol=0.35)
    links = {(link.header.frame_id, link.child_frame_id) for message in frames for link in message.transforms}
    assert {("odom", "speaker_1"), ("odom", "voice_speaker_1")} <= links
    assert utterances[0].header.frame_id == "speaker_1" and len(utterances[0].audio.data) > 2 * 30_000
    assert np.abs(np.frombuffer(b"".join(bytes(message.data) for message in speech), "<i2")).max() > 500
    assert ["speaker_1"] in [message.ids for message in voices] and pictures[0].width == 640
    assert {count.data for count in counts} == {0, 1} and [1, 1] in np.frombuffer(labels[5].data, "<u4").reshape(-1, 3)[
        :, 1:
    ].tolist()


def test_a_fusion_node_that_is_killed_and_started_again_gives_no_id_twice(graph, scene, tmp_path):
    tracks, voices = graph.listen(Detection3DArray, "speakers"), graph.listen(AudioDataStamped, "speakers/audio")
    fusion = graph.start("fusion", rig=scene / "rig.yaml", id_file=tmp_path / "ids")
    play(graph, scene, "tdoa", "separation")
    graph.wait_until(lambda: ids(tracks))
    fusion.send_signal(signal.SIGKILL)
    graph.ending(fusion)
    highest = int((tmp_path / "ids").read_text())
    graph.start("fusion", rig=scene / "rig.yaml", id_file=tmp_path / "ids")
    graph.wait_until(lambda: f"speaker_{highest + 1}" in {voice.header.frame_id for voice in voices})
    graph.wait_until(lambda: highest + 1 in ids(tracks))
    assert highest >= 1 and all(min(ids([one])) > highest for one in tracks if highest + 1 in ids([one]))


def test_the_speaking_flag_shuts_the_microphones(graph, scene):
    audio, flag = graph.listen(AudioDataStamped, "audio"), graph.probe.create_publisher(Bool, "robot_speaking", 1)
    play(graph, scene, wait_for="probe")

    def is_shut():
        return not np.frombuffer(audio[-1].audio.data, "<f4").any()  # Not its bytes: silence may be -0.0.

    for is_speaking in (False, True, False):
        timer = graph.probe.create_timer(0.1, lambda value=is_speaking: flag.publish(Bool(data=value)))
        audio.clear()
        graph.wait_until(lambda value=is_speaking: audio and is_shut() == value)
        timer.cancel()
    assert not is_shut()


def test_with_the_other_audio_common_msgs_a_recogniser_hears_its_own_type(graph, scene):
    overlay = Path(sys.prefix, "overlays/mgonzs13")
    if not overlay.exists():
        pytest.skip("needs the messages that `make test` generates")
    (packages,) = overlay.glob("lib/python*/site-packages")
    for name, folder in (("PYTHONPATH", packages), ("LD_LIBRARY_PATH", overlay / "lib")):
        graph.environment[name] = ":".join(filter(None, [str(folder), graph.environment.get(name)]))
    listener = graph.run(sys.executable, "-c", THEIR_LISTENER)
    play(graph, scene, "tdoa", "fusion", "separation")
    status, lines = graph.ending(listener)
    assert (status, lines[-1]) == (0, "heard 8 1 16000")
