# Task 2 on the car, with task2-compute on a laptop. Perception and planning only stand by here.
launch:
  - arg:
      name: config
      default: $(find-pkg-share paddock_bringup)/config/robot.yaml
      description: the settings of all nodes
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}
  - arg: {name: mode, default: task2-split, description: what run_info.yaml says was launched}
  - arg: {name: devices, default: "true", description: false leaves out the UART and the camera}
  - arg: {name: detector, default: "true", description: false leaves out perception}
  - arg: {name: record_camera, default: "false", description: true also records the raw frames}
  - arg:
      name: dds_profile
      default: $(find-pkg-share paddock_bringup)/config/fastdds-split.xml
      description: the settings of Fast DDS
  - set_env: {name: ROS_AUTOMATIC_DISCOVERY_RANGE, value: SUBNET}
  - set_env: {name: FASTRTPS_DEFAULT_PROFILES_FILE, value: $(var dds_profile)}

  - include:
      file: $(dirname)/task2.launch.yaml
      arg: [{name: role, value: car}]
