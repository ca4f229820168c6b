"""One thin node per stage; the only importer of rclpy."""

import os

# Before NumPy is imported: its matrices here are small, and idle BLAS threads spin.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
