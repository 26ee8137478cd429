<?xml version="1.0"?>
<package format="3">
  <name>paddock_missions</name>
  <version>0.1.0</version>
  <description>The state machines of the tasks.</description>
  <maintainer email="paddock@example.org">The Paddock project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>paddock_core</exec_depend>
  <exec_depend>paddock_floor</exec_depend>
  <exec_depend>paddock_perception</exec_depend>
  <exec_depend>paddock_planning</exec_depend>
  <exec_depend>paddock_ros</exec_depend>
  <exec_depend>paddock_serial</exec_depend>
  <exec_depend>python3-matplotlib</exec_depend>
  <exec_depend>python3-numpy</exec_depend>
  <exec_depend>python3-opencv</exec_depend>
  <exec_depend>python3-scipy</exec_depend>
  <exec_depend>python3-shapely</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
