# Driving by hand, from the tablet or /cmd_vel/teleop. Each mission's launch builds on this one.
launch:
  - arg:
      name: config
      default: $(find-pkg-share paddock_bringup)/config/robot.yaml
      description: the settings of all nodes
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}
  - arg: {name: mode, default: teleop, description: what run_info.yaml says was launched}
  - arg: {name: devices, default: "true", description: false leaves the UART to another launch}
  - arg: {name: record_camera, default: "false", description: true also records the raw frames}
  - set_env: {name: PADDOCK_ARG_config, value: $(var config)}
  - set_env: {name: PADDOCK_ARG_namespace, value: $(var namespace)}
  - set_env: {name: PADDOCK_ARG_record_camera, value: $(var record_camera)}

  - node:
      pkg: paddock_serial
      exec: serial_bridge
      name: serial_bridge
      namespace: $(var namespace)
      output: screen
      if: $(var devices)
      param: [{from: $(var config)}]
  - node:
      pkg: paddock_control
      exec: controller
      name: controller
      namespace: $(var namespace)
      output: screen
      param: [{from: $(var config)}]
  - node:
      pkg: paddock_tablet
      exec: tablet_bridge
      name: tablet_bridge
      namespace: $(var namespace)
      output: screen
      param: [{from: $(var config)}]
  - node:
      pkg: paddock_telemetry
      exec: foxglove
      name: foxglove
      namespace: $(var namespace)
      output: screen
      param: [{from: $(var config)}]

  # Twice, so that the argument's default does not overrule robot.yaml.
  - node:
      pkg: paddock_bags
      exec: recorder
      name: recorder
      namespace: $(var namespace)
      output: screen
      unless: $(var record_camera)
      param:
        - from: $(var config)
        - {name: recorder.mode, value: $(var mode), type: str}
  - node:
      pkg: paddock_bags
      exec: recorder
      name: recorder
      namespace: $(var namespace)
      output: screen
      if: $(var record_camera)
      param:
        - from: $(var config)
        - {name: recorder.mode, value: $(var mode), type: str}
        - {name: recorder.record_camera, value: $(var record_camera), type: bool}
