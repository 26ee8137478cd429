"""Starts the nodes of a launch file, where there is no `ros2 launch`."""
