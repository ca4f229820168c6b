"""Quality of service, by kind of topic."""

from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

# Stages keep state, so every message counts: 200 of them ride out a stall of six seconds.
STREAM = QoSProfile(depth=200)
# Several messages to a chunk: one per speaker, or one per array.
FAN_OUT = QoSProfile(depth=1000)
# Only the newest matters.
LATEST = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
STATIC_FRAMES = QoSProfile(depth=100, durability=DurabilityPolicy.TRANSIENT_LOCAL)
# A best-effort subscriber hears both kinds of publisher.
ANYBODYS = QoSProfile(depth=200, reliability=ReliabilityPolicy.BEST_EFFORT)
# As long a stall for /tf at 300 Hz: a scan without its pose is lost.
ANYBODYS_FRAMES = QoSProfile(depth=2000, reliability=ReliabilityPolicy.BEST_EFFORT)
NEWEST_OF_ANYBODYS = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
