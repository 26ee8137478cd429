<?xml version="1.0"?>
<package format="3">
  <name>paddock_bringup</name>
  <version>0.1.0</version>
  <description>Launch files and configuration.</description>
  <maintainer email="paddock@example.org">The Paddock project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>paddock_bags</exec_depend>
  <exec_depend>paddock_control</exec_depend>
  <exec_depend>paddock_fleet_bridge</exec_depend>
  <exec_depend>paddock_missions</exec_depend>
  <exec_depend>paddock_perception</exec_depend>
  <exec_depend>paddock_planning</exec_depend>
  <exec_depend>paddock_serial</exec_depend>
  <exec_depend>paddock_sim</exec_depend>
  <exec_depend>paddock_tablet</exec_depend>
  <exec_depend>paddock_telemetry</exec_depend>
  <exec_depend>launch_ros</exec_depend>
  <exec_depend>launch_yaml</exec_depend>
  <exec_depend>ros2launch</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
