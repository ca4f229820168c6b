"""Quality of service, by kind of topic."""

from rclpy.qos import DurabilityPolicy, QoSProfile

# Stages keep state, so every message counts: 200 of them ride out a stall of six seconds.
STREAM = QoSProfile(depth=200)
# Several messages to a chunk: one per speaker, or one per array.
FAN_OUT = QoSProfile(depth=1000)
# Only the newest matters.
LATEST = QoSProfile(depth=1)
LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
