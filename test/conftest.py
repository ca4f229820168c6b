"""The environment of every test and of the processes that it starts. Set before NumPy or ROS is imported."""

import os

os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"

# Without this, rclpy sends a value of the wrong type as garbage.
os.environ["ROS_PYTHON_CHECK_FIELDS"] = "1"

os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"
os.environ.pop("ROS_STATIC_PEERS", None)
if os.environ.get("ROS_DISTRO") == "humble":  # Humble knows only this name, which Jazzy warns about.
    os.environ["ROS_LOCALHOST_ONLY"] = "1"
