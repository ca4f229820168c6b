"""One thin node per stage; the only importer of rclpy."""
