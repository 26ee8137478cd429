"""The simulators as ROS nodes."""
