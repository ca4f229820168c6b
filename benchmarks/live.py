"""CPU, delay and start-up of the nodes, as separate processes over DDS.

This process is the camera's driver, and sends raw images and /tf. Its own CPU is not counted. Two people talk, but in
`quiet`, an empty room, and in `idle`, where nothing is sent at all. `start` starts each node anew in a running graph.

Run it from the checkout after `make test`: .venv-test/bin/python benchmarks/live.py
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import contextlib
import itertools
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import click
import cv2
import numpy as np
import rclpy
from audio_common_msgs.msg import AudioData, AudioDataStamped
from cpu import record
from sensor_msgs.msg import Image, PointCloud2
from tf2_msgs.msg import TFMessage
from vision_msgs.msg import Detection2DArray, Detection3DArray

from sep_tracking.core.camera import Camera
from sep_tracking.core.transforms import Transform
from sep_tracking.core.values import NS_PER_S, VideoFrame
from sep_tracking.io.rig_file import save_rig
from sep_tracking.lab.description import Film
from sep_tracking.lab.pictures import frames_of
from sep_tracking.lab.scenes import with_camera
from sep_tracking.messages.common import decode_stamp
from sep_tracking.messages.geometry import encode_transforms
from sep_tracking.messages.images import encode_image
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message

OUTPUTS = {
    "mic_array": (AudioDataStamped, "audio"),
    "tdoa": (PointCloud2, "bearings"),
    "fusion": (Detection3DArray, "speakers"),
    "separation": (AudioData, "speech/audio"),
    "detector": (Detection2DArray, "detections"),
}
NODES = tuple(OUTPUTS)
# Microphones and talkers; the images' size and rate; the rate of /tf.
CASES = {
    "robot": (4, 2, (640, 480), 15, 0),
    "heavy": (8, 2, (1280, 720), 30, 200),
    "ears": (4, 2, None, 0, 0),
    "quiet": (4, 0, (640, 480), 15, 0),
    "idle": (4, 0, None, 0, 0),
    "start": (4, 2, (640, 480), 15, 0),
}
PLAYING = {"source": "file", "file": "audio.flac", "loop": True}
SETTLING_S = 4.0


def filmed(n_mics, n_talkers, size_px, image_hz):
    """A recording, and the Image messages of its film."""
    recording = record(n_mics, n_talkers)
    scene = replace(recording.scene, rig=with_camera(recording.scene.rig), film=Film(rate_hz=image_hz or 1))
    frames = (VideoFrame(0, cv2.resize(frame.image, size_px)) for frame in frames_of(scene)) if size_px else ()
    return recording, [encode_image(frame, "", make_message) for frame in frames]


@contextlib.contextmanager
def running(recording, parameters):
    """The processes of the nodes in `parameters`, in a folder that holds the recording."""
    with tempfile.TemporaryDirectory() as folder:
        recording.save(Path(folder))
        rig = replace(recording.scene.rig, camera=Camera(fov_rad=1.4, position_m=(0, 0, 0.1)))
        save_rig(rig, Path(folder, "rig.yaml"))
        processes = []
        for node, given in parameters.items():
            values = {"rig": "rig.yaml", **given}.items()
            words = [word for name, value in values if value for word in ("-p", f"{name}:={value}")]
            command = [sys.executable, "-m", f"sep_tracking.ros.{node}", "--ros-args", "--log-level", "warn", *words]
            processes.append(subprocess.Popen(command, cwd=folder))
        try:
            yield processes
        finally:
            stop(*processes)


def stop(*processes):
    for process in processes:
        process.send_signal(signal.SIGINT)
    for process in processes:
        process.wait()


def usage(processes):
    """Each one's CPU seconds, and its own memory in MB: the libraries' pages are shared, and come and go."""
    ticks, pages = (
        np.array([Path(f"/proc/{process.pid}/{name}").read_text().split()[fields] for process in processes], float)
        for name, fields in (("stat", slice(13, 15)), ("statm", slice(1, 3)))
    )
    return ticks.sum(axis=1) / os.sysconf("SC_CLK_TCK"), (pages[:, 0] - pages[:, 1]) * os.sysconf("SC_PAGE_SIZE") / 1e6


def wait_until(probe, processes, condition, step_s=lambda: 0.1):
    while not condition():
        if any(process.poll() is not None for process in processes):
            sys.exit("a node has ended")
        rclpy.spin_once(probe, timeout_sec=max(0.0, step_s()))


def wait_for(probe, processes, duration_s):
    end_s = time.monotonic() + duration_s
    wait_until(probe, processes, lambda: time.monotonic() >= end_s, lambda: end_s - time.monotonic())


def drive(probe, images, image_hz, tf_hz):
    camera, frames = probe.create_publisher(Image, "image", 1), probe.create_publisher(TFMessage, "/tf", 100)
    pictures = itertools.cycle(images)

    def film():
        message = next(pictures)
        message.header.stamp = probe.get_clock().now().to_msg()
        camera.publish(message)

    def locate():
        pose = Transform(probe.get_clock().now().nanoseconds, "odom", "mic_array", (0, 0, 1.1), (0, 0, 0, 1))
        frames.publish(encode_transforms([pose], make_message))

    for rate_hz, send in ((image_hz, film), (tf_hz, locate)):
        if rate_hz:
            probe.create_timer(1 / rate_hz, send)


def measure(probe, processes, duration_s):
    """Yields a row for each half: the nodes' shares of a core, their sum and memory, delays, and audio lost."""
    arrivals = {"speakers": [], "speakers/audio": []}  # Stamps and ages.
    for kind, (topic, rows) in zip((Detection3DArray, AudioDataStamped), arrivals.items(), strict=True):

        def note(message, rows=rows):
            rows.append((decode_stamp(message), probe.get_clock().now().nanoseconds - decode_stamp(message)))

        probe.create_subscription(kind, topic, note, qos.FAN_OUT)
    wait_for(probe, processes, SETTLING_S)
    for _ in range(2):
        for rows in arrivals.values():
            rows.clear()
        before_s = usage(processes)[0]
        wait_for(probe, processes, duration_s / 2)
        after_s, memory_mb = usage(processes)
        loads = (after_s - before_s) / (duration_s / 2)
        delays = [f"{np.percentile(rows, 95, axis=0)[1] / NS_PER_S:.3f}" if rows else "" for rows in arrivals.values()]
        n_gaps = np.sum(np.diff([stamp_ns for stamp_ns, _ in arrivals["speakers"]]) > 40e6)
        yield [*(f"{load:.3f}" for load in (*loads, loads.sum())), *delays, f"{memory_mb.sum():.0f}", str(n_gaps)]


def restart(probe, processes):
    """Yields rows of each node's seconds until its first result: in all, less its waits for a core, and of CPU."""
    times_s = []
    for index, (kind, topic) in enumerate(OUTPUTS.values()):
        results, folder = [], Path(f"/proc/{processes[index].pid}/cwd").resolve()
        probe.create_subscription(kind, topic, results.append, qos.LATEST, raw=True)
        wait_until(probe, processes, results.__len__)
        stop(processes[index])
        wait_for(probe, [], 1.0)
        results.clear()
        start_s, processes[index] = time.monotonic(), subprocess.Popen(processes[index].args, cwd=folder)
        wait_until(probe, processes, results.__len__)
        wall_s, queued_ns = time.monotonic() - start_s, Path(f"/proc/{processes[index].pid}/schedstat").read_text()
        times_s.append((wall_s, wall_s - int(queued_ns.split()[1]) / NS_PER_S, usage(processes)[0][index]))
    for row in zip(*times_s, strict=True):
        yield [*(f"{time_s:.2f} s" for time_s in row), *[""] * 5]


@click.command(help=__doc__)
@click.argument("cases", nargs=-1, type=click.Choice(list(CASES)))
@click.option("--seconds", default=32.0, show_default=True)
def main(cases, seconds):
    rclpy.init()
    print(f"| Case | {' | '.join(NODES)} | All | Tracks, s | Voices, s | MB | Gaps |\n{'| --- ' * 11}|")
    for case in cases or CASES:
        n_mics, n_talkers, size_px, image_hz, tf_hz = CASES[case]
        recording, images = filmed(n_mics, n_talkers, size_px, image_hz)
        probe = rclpy.create_node("probe")
        drive(probe, images, image_hz, tf_hz)
        with running(recording, {node: {} for node in NODES} | {"mic_array": {} if case == "idle" else PLAYING}) as ps:
            inputs = {"audio": 2, "bearings": 1, "image": 1}.items()
            wait_until(probe, ps, lambda p=probe, i=inputs: all(p.count_subscribers(topic) >= n for topic, n in i))
            for row in restart(probe, ps) if case == "start" else measure(probe, ps, seconds):
                print(f"| `{case}` | {' | '.join(row)} |", flush=True)
        probe.destroy_node()


if __name__ == "__main__":
    main()
