"""Tells /diagnostics, once a second, how a node is doing."""

import time
from collections import Counter, defaultdict

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node

from sep_tracking.core.values import NS_PER_S
from sep_tracking.messages.diagnostics import ERROR, WARN, encode_diagnostics
from sep_tracking.pipeline.status import Status
from sep_tracking.ros import qos
from sep_tracking.ros.factory import make_message
from sep_tracking.ros.timers import steady_timer

_PERIOD_S = 1.0
_STOPPED_S = 1.0  # An input that is silent for this long has stopped, and so has a node whose timer is this late.
_LOST_S = 0.25


class _Input:
    """What arrived since the last report."""

    def __init__(self) -> None:
        self.n_messages = self.worst_delay_ns = 0
        self.last_s = 0.0
        self.end_ns: int | None = None


class Diagnostics:
    def __init__(self, node: Node, hardware: str) -> None:
        self._node, self._hardware = node, hardware
        self._flow, self._stopped = Status(), Status()
        self._watched: list[tuple[Status, int]] = [(self._flow, WARN), (self._stopped, ERROR)]
        self._inputs: defaultdict[str, _Input] = defaultdict(_Input)
        self._counts: Counter[str] = Counter()
        self._since_s, self._cpu_s = time.monotonic(), time.process_time()
        self._figures: dict[str, object] = {}
        is_simulated = node.get_parameter("use_sim_time").value  # The node's own clock is slow to read.
        self._now_ns = (lambda: node.get_clock().now().nanoseconds) if is_simulated else time.time_ns
        self._publisher = node.create_publisher(DiagnosticArray, "/diagnostics", qos.STREAM)
        steady_timer(node, _PERIOD_S, self._tick)

    def watch(self, status: Status, level: int) -> None:
        self._watched.append((status, level))

    def took(self, name: str, stamp_ns: int | None = None, end_ns: int | None = None) -> None:
        """Call after handling each message of a steady input. Given where each one ends, losses are named too."""
        taken = self._inputs[name]
        taken.n_messages += 1
        taken.last_s = time.monotonic()
        if stamp_ns is None:
            return
        taken.worst_delay_ns = max(taken.worst_delay_ns, self._now_ns() - stamp_ns)
        if taken.end_ns is not None and (lost_s := (stamp_ns - taken.end_ns) / NS_PER_S) > _LOST_S:
            self._flow.counts["gaps"] += 1
            self._flow.mention(f"lost_{name}", f"{lost_s:.1f} s of {name} are missing: a node was down or held up")
        taken.end_ns = end_ns

    def publish(self) -> None:
        """Log the new problems and publish them all, with the last whole second's figures."""
        logger = self._node.get_logger()
        findings: list[tuple[int, str]] = []
        counts: Counter[str] = Counter()
        for status, level in self._watched:
            news = status.news()
            for problem in news:
                if level == ERROR:  # rclpy ties a severity to the line that logs.
                    logger.error(problem)
                else:
                    logger.warning(problem)
            findings += [(level, problem) for problem in dict.fromkeys([*status.problems.values(), *news])]
            counts.update(status.counts)
        findings += [(WARN, f"{more} more {name.replace('_', ' ')}") for name, more in (counts - self._counts).items()]
        self._counts = counts
        if not self._inputs:
            findings.append((WARN, "no input yet"))
        now_ns, name = self._now_ns(), self._node.get_fully_qualified_name()
        values = self._figures | dict(counts)
        self._publisher.publish(encode_diagnostics(now_ns, name, self._hardware, findings, values, make_message))

    def _tick(self) -> None:
        now_s, cpu_s = time.monotonic(), time.process_time()
        span_s = now_s - self._since_s
        self._figures = {"cpu_percent": f"{100 * (cpu_s - self._cpu_s) / span_s:.1f}"}
        self._since_s, self._cpu_s = now_s, cpu_s
        was_held = span_s > _PERIOD_S + _STOPPED_S
        if was_held and self._inputs:
            self._flow.mention("held", f"this node was held up for {span_s - _PERIOD_S:.0f} s: check the CPU's load")
        for name, taken in self._inputs.items():
            self._figures[f"{name}_rate_hz"] = f"{taken.n_messages / span_s:.1f}"
            if taken.n_messages:
                self._figures[f"{name}_delay_s"] = f"{taken.worst_delay_ns / NS_PER_S:.3f}"
            taken.n_messages = taken.worst_delay_ns = 0
            if (silent_s := now_s - taken.last_s) > _STOPPED_S and not was_held:
                self._stopped.report(name, f"no {name} for {silent_s:.0f} s: check the node that sends it")
            else:
                self._stopped.clear(name)
        self.publish()
