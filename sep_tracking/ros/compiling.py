"""Tells the log why a node's first start is slow."""

from numba.core import event
from rclpy.node import Node


class CompileNotice(event.Listener):
    """Announces the first kernel that is not found in numba's cache."""

    def __init__(self, node: Node) -> None:
        self._logger = node.get_logger()
        event.register("numba:compile", self)

    def on_start(self, _: event.Event) -> None:
        self._logger.info("Compiling for this computer; later starts take a few seconds", once=True)

    def on_end(self, _: event.Event) -> None:
        pass
