# The whole vehicle: devices, control, perception, a task, fleet bridge, Foxglove and recorder.
launch:
  - arg:
      name: config
      default: $(find-pkg-share paddock_bringup)/config/robot.yaml
      description: the settings of all nodes
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}
  - arg: {name: mode, default: vehicle, description: what run_info.yaml says was launched}
  - arg: {name: devices, default: "true", description: false leaves out the UART and the camera}
  - arg: {name: detector, default: "true", description: false leaves out perception}
  - arg: {name: record_camera, default: "false", description: true also records the raw frames}
  - arg:
      name: task
      default: task1
      description: the mission
      choice: [{value: task1}, {value: task2}, {value: task1-split}, {value: task2-split}]
  - set_env: {name: PADDOCK_ARG_task, value: $(var task)}

  - include: {file: $(dirname)/$(var task).launch.yaml}
  - node:
      pkg: paddock_fleet_bridge
      exec: fleet_bridge
      name: fleet_bridge
      namespace: $(var namespace)
      output: screen
      param: [{from: $(var config)}]
