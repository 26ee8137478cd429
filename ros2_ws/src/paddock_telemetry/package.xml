<?xml version="1.0"?>
<package format="3">
  <name>paddock_telemetry</name>
  <version>0.1.0</version>
  <description>The live view: serves the graph to Foxglove.</description>
  <maintainer email="paddock@example.org">The Paddock project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>paddock_core</exec_depend>
  <exec_depend>paddock_ros</exec_depend>
  <exec_depend>paddock_tablet</exec_depend>
  <exec_depend>diagnostic_msgs</exec_depend>
  <exec_depend>visualization_msgs</exec_depend>
  <exec_depend>python3-foxglove-sdk-pip</exec_depend>
  <exec_depend>python3-msgspec-pip</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-rosbags-pip</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
