"""Hosts a component as a ROS node. Only this folder imports rclpy."""
