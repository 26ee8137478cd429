# Checklist A.5 on the car: find the symbol on the block ahead. The tablet sends START.
launch:
  - arg:
      name: config
      default: $(find-pkg-share paddock_bringup)/config/robot.yaml
      description: the settings of all nodes
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}
  - arg: {name: mode, default: bullseye, description: what run_info.yaml says was launched}
  - arg: {name: devices, default: "true", description: false leaves out the UART and the camera}
  - arg: {name: detector, default: "true", description: false leaves out perception}
  - arg: {name: record_camera, default: "false", description: true also records the raw frames}

  - include:
      file: $(dirname)/mission.launch.yaml
      arg:
        - {name: task, value: bullseye}
        - {name: camera, value: "true"}
        - {name: planner, value: "true"}
