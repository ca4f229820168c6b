"""Builds rclpy's messages for the codecs."""

import importlib
from functools import cache
from typing import Any

from sep_tracking.messages.common import Message


def make_message(type_name: str, /, **fields: Any) -> Message:
    return _message_class(type_name)(**fields)


@cache
def _message_class(type_name: str) -> Any:
    package, name = type_name.split("/")
    return getattr(importlib.import_module(f"{package}.msg"), name)
