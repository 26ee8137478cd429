<?xml version="1.0"?>
<package format="3">
  <name>paddock</name>
  <version>0.1.0</version>
  <description>The public Python API.</description>
  <maintainer email="paddock@example.org">The Paddock project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>paddock_bags</exec_depend>
  <exec_depend>paddock_bringup</exec_depend>
  <exec_depend>paddock_core</exec_depend>
  <exec_depend>paddock_missions</exec_depend>
  <exec_depend>paddock_perception</exec_depend>
  <exec_depend>paddock_planning</exec_depend>
  <exec_depend>paddock_sim</exec_depend>
  <exec_depend>python3-msgspec-pip</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
