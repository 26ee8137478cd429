<?xml version="1.0"?>
<package format="3">
  <name>paddock_sim</name>
  <version>0.1.0</version>
  <description>The simulated world, the firmware emulator and the scorer.</description>
  <maintainer email="paddock@example.org">The Paddock project</maintainer>
  <license>Apache-2.0</license>
  <build_depend>python3-cffi</build_depend>
  <exec_depend>paddock_bags</exec_depend>
  <exec_depend>paddock_control</exec_depend>
  <exec_depend>paddock_core</exec_depend>
  <exec_depend>paddock_fleet_bridge</exec_depend>
  <exec_depend>paddock_fleet_protocol</exec_depend>
  <exec_depend>paddock_fleet_server</exec_depend>
  <exec_depend>paddock_floor</exec_depend>
  <exec_depend>paddock_maps</exec_depend>
  <exec_depend>paddock_missions</exec_depend>
  <exec_depend>paddock_perception</exec_depend>
  <exec_depend>paddock_planning</exec_depend>
  <exec_depend>paddock_ros</exec_depend>
  <exec_depend>paddock_serial</exec_depend>
  <exec_depend>paddock_tablet</exec_depend>
  <exec_depend>python3-cffi</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-msgspec-pip</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-rich</exec_depend>
  <exec_depend>python3-shapely</exec_depend>
  <exec_depend>python3-starlette-pip</exec_depend>
  <exec_depend>python3-yaml</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
