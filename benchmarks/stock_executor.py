"""Runs a node's program on rclpy's own executor: the baseline of `car_nodes.py`."""

import runpy
import sys
from unittest.mock import patch

from rclpy.executors import SingleThreadedExecutor

if __name__ == "__main__":
    del sys.argv[0]
    with patch("paddock_ros.node.main.LeanExecutor", SingleThreadedExecutor):
        runpy.run_path(sys.argv[0], run_name="__main__")
