"""Values to and from ROS-shaped messages, without importing ROS."""
