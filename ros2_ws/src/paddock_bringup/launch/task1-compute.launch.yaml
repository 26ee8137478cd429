# Perception and planning on a laptop, for a car that runs task1-split.
launch:
  - arg:
      name: config
      default: $(find-pkg-share paddock_bringup)/config/robot.yaml
      description: the settings of all nodes
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}
  - arg:
      name: dds_profile
      default: $(find-pkg-share paddock_bringup)/config/fastdds-split.xml
      description: the settings of Fast DDS
  - set_env: {name: ROS_AUTOMATIC_DISCOVERY_RANGE, value: SUBNET}
  - set_env: {name: FASTRTPS_DEFAULT_PROFILES_FILE, value: $(var dds_profile)}

  - node:
      pkg: paddock_perception
      exec: perception
      name: laptop_perception
      namespace: $(var namespace)
      output: screen
      param:
        - from: $(var config)
        - {name: split.role, value: laptop, type: str}
  - node:
      pkg: paddock_planning
      exec: planner
      name: laptop_planner
      namespace: $(var namespace)
      output: screen
      param:
        - from: $(var config)
        - {name: split.role, value: laptop, type: str}
