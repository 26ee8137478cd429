<?xml version="1.0"?>
<package format="3">
  <name>paddock_bags</name>
  <version>0.1.0</version>
  <description>The recorder, and the tools that explain a run.</description>
  <maintainer email="paddock@example.org">The Paddock project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>paddock_control</exec_depend>
  <exec_depend>paddock_core</exec_depend>
  <exec_depend>paddock_missions</exec_depend>
  <exec_depend>paddock_perception</exec_depend>
  <exec_depend>paddock_ros</exec_depend>
  <exec_depend>paddock_serial</exec_depend>
  <exec_depend>paddock_telemetry</exec_depend>
  <exec_depend>python3-lz4-pip</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-mcap-pip</exec_depend>
  <exec_depend>python3-msgspec-pip</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-pil</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-rosbags-pip</exec_depend>
  <exec_depend>python3-typer</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <exec_depend>python3-zstandard-pip</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
