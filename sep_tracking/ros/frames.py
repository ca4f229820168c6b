"""Reads /tf when a pose is needed, and not whenever one is sent."""

from collections.abc import Callable

from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from tf2_msgs.msg import TFMessage

from sep_tracking.ros import qos


class FrameReader(Node):
    """A node of its own, as in tf2, so that its owner's executor does not wake hundreds of times a second.

    That executor also takes one message of each topic in turn, so after a stall the scans would overtake their poses.
    """

    def __init__(self, owner: Node, on_message: Callable[[TFMessage], None]) -> None:
        name = f"_{owner.get_name()}_frames"  # Hidden.
        renaming = ["--ros-args", "-r", f"__node:={name}"]  # Or the owner's own renaming would apply.
        super().__init__(name, cli_args=renaming, enable_rosout=False, start_parameter_services=False)
        self._on_message, self._n_misses = on_message, 0
        self.create_subscription(TFMessage, "/tf", self._take, qos.ANYBODYS_FRAMES)
        self._reader = SingleThreadedExecutor()
        self._reader.add_node(self)

    def catch_up(self) -> None:
        """Hand on what has come, but at most one queue's worth."""
        self._n_misses = 1  # The call that follows a message only ends the executor's round, so one miss says nothing.
        for _ in range(2 * qos.ANYBODYS_FRAMES.depth):
            self._n_misses += 1
            self._reader.spin_once(timeout_sec=0)
            if self._n_misses == 2:
                return

    def _take(self, message: TFMessage) -> None:
        self._n_misses = 0
        self._on_message(message)
