"""Holds a node's input back until its output has somewhere to go."""

from collections.abc import Callable, Iterable

from rclpy.node import Node

from sep_tracking.ros.timers import steady_timer

_POLL_S = 0.25


def when_subscribed(node: Node, names: set[str], topics: Iterable[str], start: Callable[[], object]) -> None:
    """Call start once each named node subscribes to one of the topics.

    Compiling can take a node a minute, and discovery some seconds more; what is published before then is lost.
    """
    if not names:
        start()
        return
    resolved = [node.resolve_topic_name(topic) for topic in topics]
    missing: set[str] | None = None

    def poll() -> None:
        nonlocal missing
        if missing == set():  # One poll late: DDS lists a subscriber just before it connects to it.
            timer.cancel()
            start()
            return
        present = {end.node_name for topic in resolved for end in node.get_subscriptions_info_by_topic(topic)}
        before, missing = missing, names - present
        if missing and missing != before:
            node.get_logger().info(f"Waiting for {', '.join(sorted(missing))} to subscribe (parameter wait_for)")

    timer = steady_timer(node, _POLL_S, poll)
    poll()
