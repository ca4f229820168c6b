"""Nodes that die, stall or are stopped: the cause is named, and the graph recovers."""

import signal
from functools import partial

import cv2
import numpy as np
from audio_common_msgs.msg import AudioDataStamped
from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from hri_msgs.msg import IdsList
from sensor_msgs.msg import PointCloud2
from vision_msgs.msg import Detection2DArray, Detection3DArray

from sep_tracking.core.values import CHUNK_SAMPLES, SAMPLE_NS
from sep_tracking.messages.common import decode_stamp

OUTPUTS = {
    "mic_array": (AudioDataStamped, "audio"),
    "tdoa": (PointCloud2, "bearings"),
    "fusion": (Detection3DArray, "speakers"),
    "separation": (AudioDataStamped, "speakers/audio"),
    "detector": (Detection2DArray, "detections"),
    "crosstalk": (PointCloud2, "crosstalk"),
    "hri_bridge": (IdsList, "/humans/voices/tracked"),
}
# Who dies, who misses it, and in which words. Nobody depends on the last four, whose death only ros2 launch reports.
DEATHS = [
    (["mic_array"], "tdoa", "no audio for"),
    (["tdoa"], "fusion", "no bearings for"),
    (["fusion"], "separation", "no tracks for"),
    (["separation", "detector", "crosstalk", "hri_bridge"], None, ""),
]


class Nodes:
    """Running nodes that play the scene in a loop, and what they have published."""

    def __init__(self, graph, scene, names, **parameters):
        parameters["mic_array"] = {"source": "file", "file": scene / "audio.flac", "loop": True, "wait_for": "tdoa"}
        self._graph, self._reports = graph, graph.listen(DiagnosticArray, "/diagnostics")
        self.start = {n: partial(graph.start, n, rig=scene / "rig.yaml", **parameters.get(n, {})) for n in names}
        self.outputs = {name: graph.listen(*OUTPUTS[name]) for name in names}
        self.processes = {name: start() for name, start in self.start.items()}
        self.wait_for_fresh_results()

    def wait_for_fresh_results(self):
        now_ns = self._graph.probe.get_clock().now().nanoseconds
        self._graph.wait_until(lambda: all(got and decode_stamp(got[-1]) > now_ns for got in self.outputs.values()))

    def wait_for_report(self, name, condition):
        self._reports.clear()
        self._graph.wait_until(
            lambda: any(one.name.endswith(name) and condition(one) for sent in self._reports for one in sent.status)
        )


def test_each_node_is_killed_in_turn_is_missed_and_comes_back(graph, scene, tmp_path):
    video = cv2.VideoWriter(str(tmp_path / "wall.avi"), cv2.VideoWriter_fourcc(*"MJPG"), 10, (160, 120))
    for _ in range(20):
        video.write(np.full((120, 160, 3), 128, np.uint8))
    video.release()
    detector, fusion = {"file": tmp_path / "wall.avi", "loop": True, "loop_s": 2}, {"id_file": tmp_path / "ids"}
    nodes = Nodes(graph, scene, OUTPUTS, detector=detector, fusion=fusion)
    for names, witness, words in DEATHS:
        for name in names:
            nodes.processes[name].kill()
            assert graph.ending(nodes.processes[name])[0] == -signal.SIGKILL
        if witness:
            nodes.wait_for_report(witness, lambda status, words=words: words in status.message)
            assert words in graph.output(nodes.processes[witness])
        nodes.processes |= {name: nodes.start[name]() for name in names}
        nodes.wait_for_fresh_results()
    nodes.wait_for_report("fusion", lambda status: status.level != DiagnosticStatus.ERROR)

    for stop, process in zip(4 * [signal.SIGINT, signal.SIGTERM], nodes.processes.values(), strict=False):
        process.send_signal(stop)
        status, lines = graph.ending(process)
        assert status == 0 and not any("Traceback" in line for line in lines)


def test_a_stalled_subscriber_holds_nobody_up_says_so_and_loses_nothing(graph, scene):
    nodes = Nodes(graph, scene, ["mic_array", "tdoa", "fusion"])
    audio, bearings, tracks = nodes.outputs.values()
    nodes.processes["fusion"].send_signal(signal.SIGSTOP)
    try:
        n_tracks, n_bearings, n_audio = len(tracks), len(bearings), len(audio)
        graph.wait_until(lambda: len(bearings) > n_bearings + 100 and len(audio) > n_audio + 100)
    finally:
        nodes.processes["fusion"].send_signal(signal.SIGCONT)
    graph.wait_until(lambda: "this node was held up for" in graph.output(nodes.processes["fusion"]))
    nodes.wait_for_fresh_results()
    steps_ns = np.diff([decode_stamp(message) for message in tracks[n_tracks - 1 :]])
    np.testing.assert_allclose(steps_ns, CHUNK_SAMPLES * SAMPLE_NS, rtol=0, atol=2)


def test_a_first_start_says_that_it_compiles_and_can_be_stopped_meanwhile(graph, scene, tmp_path):
    graph.environment["NUMBA_CACHE_DIR"] = str(tmp_path / "empty")
    node = graph.start("fusion", rig=scene / "rig.yaml")
    graph.wait_until(lambda: "Compiling" in graph.output(node))
    node.terminate()
    status, lines = graph.ending(node)
    assert (status, len(lines)) == (0, 1)
