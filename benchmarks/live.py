"""CPU and delay of the four nodes, as separate processes over DDS, with two people talking.

Run it from the checkout after `make test`: .venv-test/bin/python benchmarks/live.py
"""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"

import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import rclpy
from audio_common_msgs.msg import AudioDataStamped
from cpu import record
from rclpy.time import Time
from vision_msgs.msg import Detection3DArray

from sep_tracking.ros import qos

NODES = ("mic_array", "tdoa", "fusion", "separation")
DURATION_S = 30


def start(node, folder):
    parameters = [f"rig:={folder / 'rig.yaml'}"]
    if node == "mic_array":
        parameters += ["source:=file", f"file:={folder / 'audio.flac'}", "loop:=true"]
    words = [word for parameter in parameters for word in ("-p", parameter)]
    return subprocess.Popen(
        [sys.executable, "-m", f"sep_tracking.ros.{node}", "--ros-args", "--log-level", "warn", *words]
    )


def cpu_s(processes):
    ticks = [Path(f"/proc/{process.pid}/stat").read_text().split()[13:15] for process in processes]
    return np.array(ticks, float).sum(axis=1) / os.sysconf("SC_CLK_TCK")


def measure(processes):
    """Each node's share of a core, then the 95th-percentile ages of tracks and of a voice chunk's first sample."""
    probe, ages_s = rclpy.create_node("probe"), ([], [])
    for kind, topic, ages in zip(
        (Detection3DArray, AudioDataStamped), ("speakers", "speakers/audio"), ages_s, strict=True
    ):

        def note(message, ages=ages):
            ages.append((probe.get_clock().now() - Time.from_msg(message.header.stamp)).nanoseconds / 1e9)

        probe.create_subscription(kind, topic, note, qos.FAN_OUT)
    while len(ages_s[1]) < 100:
        if any(process.poll() is not None for process in processes):
            sys.exit("a node has ended")
        rclpy.spin_once(probe, timeout_sec=0.1)
    skipped, before_s, start_s = [len(ages) for ages in ages_s], cpu_s(processes), time.monotonic()
    while time.monotonic() < start_s + DURATION_S:
        rclpy.spin_once(probe, timeout_sec=0.1)
    loads = (cpu_s(processes) - before_s) / DURATION_S
    probe.destroy_node()
    return [*loads, *(np.percentile(ages[n:], 95) for ages, n in zip(ages_s, skipped, strict=True))]


def main():
    rclpy.init()
    print(f"| Microphones | {' | '.join(NODES)} | Tracks' delay, s | Voices' delay, s |\n{'| --- ' * 7}|")
    for n_mics in (4, 8):
        with tempfile.TemporaryDirectory() as folder:
            record(n_mics, 2).save(Path(folder))
            processes = [start(node, Path(folder)) for node in NODES]
            try:
                print(f"| {n_mics} | {' | '.join(f'{figure:.3f}' for figure in measure(processes))} |", flush=True)
            finally:
                for process in processes:
                    process.send_signal(signal.SIGINT)
                    process.wait()


if __name__ == "__main__":
    main()
