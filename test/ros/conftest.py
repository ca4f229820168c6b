"""Real nodes in processes of their own, and a probe in this one that talks to them over DDS."""

import contextlib
import os
import random
import signal
import socket
import subprocess
import sys
import time

import pytest
import rclpy
from rclpy.executors import SingleThreadedExecutor

from sep_tracking.lab.scenes import clip, ring, sequence
from sep_tracking.lab.simulation import Scene, Source, place, simulate
from sep_tracking.ros import qos

PATIENCE_S = 150  # Only a failing test waits this long; a first run compiles every kernel.


def claim_domain(claim):
    """One that no other test on this computer has, for as long as the socket is open."""
    for domain in random.SystemRandom().sample(range(1, 101), 100):
        with contextlib.suppress(OSError):
            claim.bind(f"\0sep_tracking_test_domain_{domain}")
            return domain
    pytest.fail("every ROS domain is taken")


class Graph:
    def __init__(self, folder):
        self._claim = socket.socket(socket.AF_UNIX)
        self.domain = domain = claim_domain(self._claim)
        self._folder, self._logs, self._expected_to_end = folder, {}, set()
        self.environment = os.environ | {"ROS_DOMAIN_ID": str(domain)}
        self._context = rclpy.Context()
        rclpy.init(args=[], context=self._context, domain_id=domain)
        self.probe = rclpy.create_node("probe", namespace="sep_tracking", context=self._context)
        self._executor = SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self.probe)

    def run(self, *command):
        log = self._folder / f"process_{len(self._logs)}.log"
        with log.open("w") as file:
            process = subprocess.Popen(
                command, stdout=file, stderr=subprocess.STDOUT, env=self.environment, start_new_session=True
            )
        self._logs[process] = log
        return process

    def start(self, node, *ros_args, **parameters):
        assignments = [word for name, value in parameters.items() for word in ("-p", f"{name}:={value}")]
        command = [sys.executable, "-m", f"sep_tracking.ros.{node}", "--ros-args", "-r", "__ns:=/sep_tracking"]
        return self.run(*command, *ros_args, *assignments)

    def output(self, process):
        return self._logs[process].read_text()

    def listen(self, message_type, topic, profile=qos.FAN_OUT):
        """A list that grows while `wait_until` runs."""
        received = []
        self.probe.create_subscription(message_type, topic, received.append, profile)
        return received

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_S
        while not condition():
            died = any(process.poll() is not None for process in set(self._logs) - self._expected_to_end)
            if died or time.monotonic() > deadline:
                outputs = "\n".join(map(self.output, self._logs))
                pytest.fail(f"{'a process ended' if died else 'waited in vain'}:\n{outputs}")
            self._executor.spin_once(timeout_sec=0.05)

    def ending(self, process):
        """The exit status and the lines of output."""
        self._expected_to_end.add(process)
        self.wait_until(lambda: process.poll() is not None)
        return process.returncode, self.output(process).splitlines()

    def close(self):
        running = [process for process in self._logs if process.poll() is None]
        for process in running:
            os.killpg(process.pid, signal.SIGINT)  # A killed node would leave its shared memory behind.
        for process in running:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.wait(30)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        self._executor.shutdown()
        self.probe.destroy_node()
        self._context.shutdown()
        self._claim.close()


@pytest.fixture
def graph(tmp_path, monkeypatch):
    monkeypatch.setenv("ROS_LOG_DIR", str(tmp_path / "log"))
    with contextlib.closing(Graph(tmp_path)) as graph:
        yield graph


@pytest.fixture(scope="session")
def recording():
    """One person talks, a second says one word, and the first is cut off by the end."""
    first = Source(sequence({0.3: clip("ljspeech-1")[:40_000], 5.0: clip("ljspeech-2")}), place(40))
    second = Source(sequence({3.6: clip("john-word")}), place(-100))
    return simulate(Scene(ring(4, 0.04), [first, second], duration_s=6.5))


@pytest.fixture(scope="session")
def scene(recording, tmp_path_factory):
    """The folder with the recording's audio.flac and rig.yaml."""
    folder = tmp_path_factory.mktemp("scene")
    recording.save(folder)
    return folder
