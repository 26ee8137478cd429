<?xml version="1.0"?>
<package format="3">
  <name>paddock_ros</name>
  <version>0.1.0</version>
  <description>The table of topics, the message conversions and the host of every node.</description>
  <maintainer email="paddock@example.org">The Paddock project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>paddock_core</exec_depend>
  <exec_depend>paddock_interfaces</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>geometry_msgs</exec_depend>
  <exec_depend>nav_msgs</exec_depend>
  <exec_depend>python3-msgspec-pip</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-rosbags-pip</exec_depend>
  <exec_depend>python3-serial</exec_depend>
  <exec_depend>rcl_interfaces</exec_depend>
  <exec_depend>rclpy</exec_depend>
  <exec_depend>rosgraph_msgs</exec_depend>
  <exec_depend>sensor_msgs</exec_depend>
  <exec_depend>std_msgs</exec_depend>
  <exec_depend>tf2_msgs</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
