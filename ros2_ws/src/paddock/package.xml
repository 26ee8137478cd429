<?xml version="1.0"?>
<package format="3">
  <name>paddock</name>
  <version>0.1.0</version>
  <description>The public Python API.</description>
  <maintainer email="paddock@example.org">The Paddock project</maintainer>
  <license>Apache-2.0</license>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
