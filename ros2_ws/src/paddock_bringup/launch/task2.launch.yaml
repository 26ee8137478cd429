# Task 2 on the car. The tablet sends START.
launch:
  - arg:
      name: config
      default: $(find-pkg-share paddock_bringup)/config/robot.yaml
      description: the settings of all nodes
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}
  - arg: {name: mode, default: task2, description: what run_info.yaml says was launched}
  - arg: {name: devices, default: "true", description: false leaves out the UART and the camera}
  - arg: {name: detector, default: "true", description: false leaves out perception}
  - arg: {name: record_camera, default: "false", description: true also records the raw frames}
  - arg:
      name: role
      default: alone
      description: car asks a laptop first, as the split launches do
      choice: [{value: alone}, {value: car}]

  - include:
      file: $(dirname)/mission.launch.yaml
      arg:
        - {name: task, value: task2}
        - {name: camera, value: "true"}
        - {name: planner, value: "false"}
