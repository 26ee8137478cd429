<?xml version="1.0"?>
<package format="3">
  <name>paddock_fleet_server</name>
  <version>0.1.0</version>
  <description>The fleet server: ingest, commands, headway, storage and the HTTP API.</description>
  <maintainer email="paddock@example.org">The Paddock project</maintainer>
  <license>Apache-2.0</license>
  <exec_depend>paddock_core</exec_depend>
  <exec_depend>paddock_fleet_protocol</exec_depend>
  <exec_depend>paddock_maps</exec_depend>
  <exec_depend>mosquitto</exec_depend>
  <exec_depend>python3-alembic</exec_depend>
  <exec_depend>python3-apprise-pip</exec_depend>
  <exec_depend>python3-fastapi</exec_depend>
  <exec_depend>python3-msgspec-pip</exec_depend>
  <exec_depend>python3-prometheus-client</exec_depend>
  <exec_depend>python3-psycopg-pip</exec_depend>
  <exec_depend>python3-pydantic</exec_depend>
  <exec_depend>python3-shapely</exec_depend>
  <exec_depend>python3-sqlalchemy</exec_depend>
  <exec_depend>python3-starlette-pip</exec_depend>
  <exec_depend>python3-tzlocal-pip</exec_depend>
  <exec_depend>python3-uvicorn</exec_depend>
  <exec_depend>python3-xstatic-leaflet-pip</exec_depend>
  <export>
    <build_type>ament_python</build_type>
  </export>
</package>
