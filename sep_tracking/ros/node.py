"""What the nodes share: parameters from settings, diagnostics, and a process that ends quietly."""

import contextlib
import dataclasses
import os
import signal
import sys
import time
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

import rclpy
from numba.core import event
from rcl_interfaces.msg import ParameterDescriptor
from rclpy.node import Node
from rclpy.qos import QoSProfile
from rclpy.subscription import Subscription

from sep_tracking.core.errors import InputError
from sep_tracking.core.settings import Settings, SomeSettings, setting, unknown_name
from sep_tracking.io.compile_notice import COMPILING, CompileNotice
from sep_tracking.io.rig_file import load_rig
from sep_tracking.messages.diagnostics import ERROR, WARN
from sep_tracking.pipeline.status import Status
from sep_tracking.ros.diagnostics import Diagnostics
from sep_tracking.ros.startup import when_subscribed

_OF_ROS = ("use_sim_time", "start_type_description_service", "qos_overrides.")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_PROFILE_VARIABLES = {"FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE"}  # A user's own profile wins.
_LONGEST_END_S = 5
_RECOVERED_S = 3.0  # Without a malformed message. Any shorter, and a flaky sender would fill the log.

Value = TypeVar("Value")


@dataclasses.dataclass(frozen=True)
class RigSettings(Settings):
    rig: str = setting("", "The rig file, or the name of a built-in rig.")


@dataclasses.dataclass(frozen=True)
class StartSettings(Settings):
    wait_for: str = setting("", "Names of nodes that must subscribe to this node's output before it takes input.")


class StageNode(Node):
    """A node whose parameters are `rig`, `wait_for` and the fields of its settings, fixed at start."""

    def __init__(self, name: str, settings_type: type[Settings]) -> None:
        # Declaring whatever was given is the only public way to see a misspelt key.
        super().__init__(name, automatically_declare_parameters_from_overrides=True)
        kinds: list[type[Settings]] = [RigSettings, StartSettings, settings_type]
        known = [field.name for kind in kinds for field in dataclasses.fields(kind)]
        for key in self.get_parameters_by_prefix(""):
            if key not in known and not key.startswith(_OF_ROS):
                raise unknown_name("parameter", key, known)
        rig = self.declare_settings(RigSettings()).rig
        if not rig:
            raise InputError("no rig is given: set the parameter rig to a rig file or the name of a built-in rig")
        self.rig = load_rig(rig)
        self.diagnostics = Diagnostics(self, self.rig.frame_id)
        event.register(COMPILING, CompileNotice(self.get_logger().info))

    def watch(self, status: Status, *, serious: bool = False) -> None:
        """Log each new problem once, and put problems and counts on /diagnostics: as errors if serious."""
        self.diagnostics.watch(status, ERROR if serious else WARN)

    def subscribe(
        self,
        message_type: type,
        topic: str,
        decode: Callable[[Any], Value],
        handle: Callable[[Value], object],
        profile: QoSProfile,
    ) -> Subscription:
        """Subscribe with a `guarded` callback."""
        return self.create_subscription(message_type, topic, self.guarded(topic, decode, handle), profile)

    def guarded(
        self, topic: str, decode: Callable[[Any], Value], handle: Callable[[Value], object]
    ) -> Callable[[Any], None]:
        """Gives handle(decode(message)). A message that either refuses is skipped and reported; the node lives on."""
        status, refused_s = Status(), 0.0
        self.watch(status, serious=True)

        def on_message(message: Any) -> None:
            nonlocal refused_s
            try:
                handle(decode(message))
            except InputError as error:
                refused_s = time.monotonic()
                status.counts["malformed_messages"] += 1
                status.report(topic, f"a message on {self.resolve_topic_name(topic)} was skipped: {error}")
            else:
                if status.problems and time.monotonic() - refused_s > _RECOVERED_S:
                    status.clear(topic)

        return on_message

    def when_heard(self, outputs: Iterable[str], start: Callable[[], object], wait_for: str = "") -> None:
        """Call start when the nodes in the parameter wait_for, whose default is given here, listen to an output."""
        names = self.declare_settings(StartSettings(wait_for)).wait_for.replace(",", " ").split()
        when_subscribed(self, set(names), outputs, start)

    def declare_settings(self, defaults: SomeSettings) -> SomeSettings:
        fields = dataclasses.fields(defaults)
        given: dict[str, Any] = {f.name: self.get_parameter(f.name).value for f in fields if self.has_parameter(f.name)}
        settings = defaults.updated(given)
        for field in fields:
            if field.name in given:
                self.undeclare_parameter(field.name)
            limits = [
                f"{key}: {value}" for key, value in field.metadata.items() if key != "help" and value not in (None, ())
            ]
            descriptor = ParameterDescriptor(
                description=field.metadata["help"], additional_constraints=", ".join(limits), read_only=True
            )
            self.declare_parameter(field.name, getattr(settings, field.name), descriptor, ignore_override=True)
        return settings


def spin(create_node: Callable[[], Node]) -> None:
    """Run a node until Ctrl-C or SIGTERM. A user's mistake ends the process with one line."""
    is_stopped = False

    def stop(*_: object) -> None:
        nonlocal is_stopped
        if not is_stopped:  # The terminal and ros2 launch each send one.
            is_stopped = True
            sys.unraisablehook = lambda _: None  # A destructor may swallow it; rclpy's handler still ends the spin.
            raise KeyboardInterrupt  # Also out of a long compile.

    for number in _STOP_SIGNALS:
        signal.signal(number, stop)  # rclpy's handlers call those that were there before.
    if not (_PROFILE_VARIABLES & os.environ.keys() or any(Path().glob("DEFAULT_FAST*_PROFILES.xml"))):
        os.environ["FASTRTPS_DEFAULT_PROFILES_FILE"] = str(Path(__file__).with_name("discovery.xml"))
    try:
        rclpy.init()
        rclpy.spin(create_node())
    except KeyboardInterrupt:
        pass
    except InputError as error:
        sys.exit(f"error: {error}")
    except Exception:
        if not is_stopped:  # A signal fails whichever call into ROS was under way, with an error of any type.
            traceback.print_exc()
            sys.exit(os.EX_SOFTWARE)  # Not a mistake's 1, so that the launch files start the node again.
    finally:
        is_stopped = True
        signal.alarm(_LONGEST_END_S)  # Fast DDS 2.14 can spin for ever if another node leaves at the same moment.
        with contextlib.suppress(RuntimeError):  # The signal's own shutdown may overtake this one.
            rclpy.try_shutdown()
        for number in _STOP_SIGNALS:
            signal.signal(number, signal.SIG_IGN)  # Python restores the deadly defaults while it ends.
