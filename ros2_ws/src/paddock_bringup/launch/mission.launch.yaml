# Any installed mission on the car. The tablet sends START.
launch:
  - arg:
      name: config
      default: $(find-pkg-share paddock_bringup)/config/robot.yaml
      description: the settings of all nodes
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}
  - arg: {name: task, description: "the mission, by its name in paddock.missions"}
  - arg: {name: camera, default: "false", description: true adds the camera and perception}
  - arg: {name: planner, default: "false", description: true adds the planner}
  - arg: {name: mode, default: $(var task), description: what run_info.yaml says was launched}
  - arg: {name: devices, default: "true", description: false leaves out the UART and the camera}
  - arg: {name: detector, default: "true", description: false leaves out perception}
  - arg: {name: record_camera, default: "false", description: true also records the raw frames}
  - arg:
      name: role
      default: alone
      description: car asks a laptop first, as the split launches do
      choice: [{value: alone}, {value: car}]
  - set_env: {name: PADDOCK_ARG_mission, value: $(var task)}

  - include: {file: $(dirname)/teleop.launch.yaml}
  - group:
      if: $(var camera)
      children:
        - node:
            pkg: paddock_perception
            exec: camera
            name: camera
            namespace: $(var namespace)
            output: screen
            if: $(var devices)
            param: [{from: $(var config)}]
        - node:
            pkg: paddock_perception
            exec: perception
            name: perception
            namespace: $(var namespace)
            output: screen
            if: $(var detector)
            param:
              - from: $(var config)
              - {name: split.role, value: $(var role), type: str}
  - node:
      pkg: paddock_planning
      exec: planner
      name: planner
      namespace: $(var namespace)
      output: screen
      if: $(var planner)
      param:
        - from: $(var config)
        - {name: split.role, value: $(var role), type: str}
  - node:
      pkg: paddock_missions
      exec: mission
      name: $(var task)
      namespace: $(var namespace)
      output: screen
      param: [{from: $(var config)}]
