"""Memory, CPU and delay of all seven nodes over an hour of sound, images and /tf, with every output subscribed.

The input is sent as fast as the nodes take it, but for the last lap of each row, which is in real time and gives the
delays. The robot is somewhere else in every lap, so new people keep coming.

Run it from the checkout after `make test`: .venv-test/bin/python benchmarks/soak.py
"""

import time
from collections import defaultdict

import click
import live  # First: it sets the environment.
import numpy as np
import rclpy
from audio_common_msgs.msg import AudioData, AudioDataStamped, AudioInfo
from geometry_msgs.msg import PointStamped
from sensor_msgs.msg import Image, PointCloud2
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection3DArray
from visualization_msgs.msg import MarkerArray

from sep_tracking.core.transforms import Transform
from sep_tracking.core.values import CHUNK_SAMPLES, NS_PER_S, SAMPLE_NS, AudioChunk
from sep_tracking.messages.audio import AudioFormat, encode_audio, encode_audio_info
from sep_tracking.messages.common import decode_stamp, encode_header
from sep_tracking.messages.geometry import encode_transforms
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message

NODES = (*live.NODES, "crosstalk", "hri_bridge")
CHUNK_NS = CHUNK_SAMPLES * SAMPLE_NS
CHUNKS_PER_IMAGE = 3
AHEAD_CHUNKS = 30  # Of the graph's last output: enough to keep it busy, and far less than its queues hold.
UNREAD = {
    "markers": MarkerArray,
    "active_speaker": PointStamped,
    "utterances": AudioDataStamped,
    "crosstalk": PointCloud2,
    "image/annotated": Image,
}


class Robot:
    """Sends the sensors' messages, and notes how old the results are on its own clock."""

    def __init__(self, probe, processes, audio, images):
        self._probe, self._processes, self._audio, self._images = probe, processes, audio, images
        self.now_ns = self._origin_ns = self._n_unanswered = self.highest_id = self.n_gaps = self._tracked_ns = 0
        self.ages_s = defaultdict(list)
        self._raw = probe.create_publisher(AudioDataStamped, "audio/raw", qos.STREAM)
        self._camera = probe.create_publisher(Image, "image", qos.LATEST)
        self._frames = probe.create_publisher(TFMessage, "/tf", qos.STREAM)
        info = encode_audio_info(AudioFormat(audio.shape[1]), make_message)
        probe.create_publisher(AudioInfo, "audio/raw_info", qos.LATCHED).publish(info)
        probe.create_subscription(Detection3DArray, "speakers", self._on_tracks, qos.FAN_OUT)
        probe.create_subscription(AudioDataStamped, "speakers/audio", lambda m: self._note("voices", m), qos.FAN_OUT)
        probe.create_subscription(AudioData, "speech/audio", self._on_speech, qos.STREAM, raw=True)
        for topic, kind in UNREAD.items():
            probe.create_subscription(kind, topic, lambda _: None, qos.LATEST, raw=True)
        live.wait_until(probe, processes, self._raw.get_subscription_count)

    def lap(self, index, is_paced):
        if is_paced:
            live.wait_for(self._probe, self._processes, 3.0)  # For the queues to empty.
            self.ages_s.clear()
        self._origin_ns, self._n_unanswered = time.monotonic_ns() - self.now_ns, self._n_unanswered * (not is_paced)
        chunks = np.split(self._audio, len(self._audio) // CHUNK_SAMPLES)
        for number, samples in enumerate(chunks):
            if is_paced:
                live.wait_for(self._probe, self._processes, (CHUNK_NS - self._age_ns(self.now_ns)) / NS_PER_S)
            live.wait_until(self._probe, self._processes, lambda: self._n_unanswered < AHEAD_CHUNKS)
            pose = Transform(self.now_ns, "odom", "mic_array", (0, 10.0 * index, 1.1), (0, 0, 0, 1))
            self._frames.publish(encode_transforms([pose], make_message))
            if not number % CHUNKS_PER_IMAGE:
                image = self._images[number * len(self._images) // len(chunks)]
                image.header = encode_header(self.now_ns, "", make_message)
                self._camera.publish(image)
            self._raw.publish(encode_audio(AudioChunk(self.now_ns, samples), "", make_message))
            self.now_ns, self._n_unanswered = self.now_ns + CHUNK_NS, self._n_unanswered + 1

    def _age_ns(self, stamp_ns):
        return time.monotonic_ns() - self._origin_ns - stamp_ns

    def _note(self, kind, message):
        self.ages_s[kind].append(self._age_ns(decode_stamp(message)) / NS_PER_S)

    def _on_tracks(self, message):
        self._note("tracks", message)
        self.highest_id = max([self.highest_id, *(int(detection.id) for detection in message.detections)])
        self.n_gaps += decode_stamp(message) - self._tracked_ns > CHUNK_NS
        self._tracked_ns = decode_stamp(message)

    def _on_speech(self, _):
        self._n_unanswered -= 1


@click.command(help=__doc__)
@click.option("--minutes", default=60.0, show_default=True)
@click.option("--rows", default=6, show_default=True)
def main(minutes, rows):
    rclpy.init()
    probe = rclpy.create_node("probe")
    recording, images = live.filmed(4, 2, (320, 240), 10)
    n_laps = max(1, round(60 * minutes / rows / recording.scene.duration_s))
    waits = {"mic_array": "tdoa separation", "tdoa": "fusion", "fusion": "separation", "separation": "probe"}
    with live.running(recording, {node: {"wait_for": waits.get(node, "")} for node in NODES}) as processes:
        robot = Robot(probe, processes, recording.audio, images)
        print(f"| Minute | {', MB | '.join(NODES)}, MB | CPU | Tracks, s | Voices, s | Ids | Gaps |\n{'| --- ' * 13}|")
        for row in range(rows):
            before_s, start_ns = live.usage(processes)[0].sum(), robot.now_ns
            for lap in range(n_laps):
                robot.lap(row * n_laps + lap, is_paced=lap == n_laps - 1)
            cpu_s, memory_mb = live.usage(processes)
            load = (cpu_s.sum() - before_s) * NS_PER_S / (robot.now_ns - start_ns)
            figures = [load, *(np.median(robot.ages_s[kind]) for kind in ("tracks", "voices"))]
            cells = [round(robot.now_ns / 60e9), *(f"{mb:.1f}" for mb in memory_mb), *(f"{x:.3f}" for x in figures)]
            print(f"| {' | '.join(map(str, [*cells, robot.highest_id, robot.n_gaps]))} |", flush=True)


if __name__ == "__main__":
    main()
