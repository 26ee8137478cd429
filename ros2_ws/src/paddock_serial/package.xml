<?xml version="1.0"?>
<package format="3">
  <name>paddock_serial</name>
  <version>0.1.0</version>
  <description>The sole owner of the UART to the motor board.</description>
  <maintainer email="paddock@example.org">The Paddock project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>paddock_core</exec_depend>
  <exec_depend>paddock_ros</exec_depend>
  <exec_depend>python3-msgspec-pip</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
