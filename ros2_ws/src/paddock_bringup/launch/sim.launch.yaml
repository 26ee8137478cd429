# A task with a simulated board and camera. A tablet on tablet.port starts it.
launch:
  - arg:
      name: config
      default: $(find-pkg-share paddock_bringup)/config/robot.yaml
      description: the settings of all nodes
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}
  - arg: {name: task, default: task1, description: the mission and its world}
  - arg: {name: arena, default: "", description: "the layout's file; empty is one from the seed"}
  - arg: {name: seed, default: "1", description: "draws the symbols, the room and the errors"}
  - arg:
      name: uart
      default: /tmp/$(var namespace)/paddock-uart
      description: where the board's pty is linked
  - arg:
      name: perception
      default: camera
      description: the detector on rendered frames, or a stand-in
      choice: [{value: camera}, {value: geometric}]
  - arg: {name: record_camera, default: "false", description: true also records the raw frames}
  - arg: {name: camera, default: "false", description: "for car:=mission, true adds perception"}
  - arg: {name: planner, default: "false", description: "for car:=mission, true adds the planner"}
  - arg: {name: world, default: "true", description: false leaves board and camera to Gazebo}
  - arg:
      name: car
      default: $(var task)
      description: the car's launch, such as task1-split, vehicle or mission
  - set_env: {name: PADDOCK_ARG_car, value: $(var car)}
  - set_env: {name: PADDOCK_ARG_task, value: $(var task)}
  - set_env: {name: PADDOCK_ARG_arena, value: $(var arena)}
  - set_env: {name: PADDOCK_ARG_seed, value: $(var seed)}
  - set_env: {name: PADDOCK_ARG_perception, value: $(var perception)}

  - include:
      file: $(dirname)/$(var car).launch.yaml
      arg:
        - {name: task, value: $(var task)}
        - {name: mode, value: sim}
        - {name: devices, value: "false"}
        - {name: detector, value: $(equals $(var perception) camera)}
  - node:
      pkg: paddock_serial
      exec: serial_bridge
      name: serial_bridge
      namespace: $(var namespace)
      output: screen
      param:
        - from: $(var config)
        - {name: serial.port, value: $(var uart), type: str}
        - {name: serial.stops_file, value: none, type: str}
  - node:
      pkg: paddock_sim
      exec: world
      name: world
      namespace: $(var namespace)
      output: screen
      if: $(var world)
      param:
        - from: $(var config)
        - {name: serial.port, value: $(var uart), type: str}
        - {name: sim.task, value: $(var task), type: str}
        - {name: sim.arena, value: $(var arena), type: str}
        - {name: sim.seed, value: $(var seed), type: int}
  - node:
      pkg: paddock_sim
      exec: sim_camera
      name: camera
      namespace: $(var namespace)
      output: screen
      if: $(var world)
      param:
        - from: $(var config)
        - {name: sim.task, value: $(var task), type: str}
        - {name: sim.arena, value: $(var arena), type: str}
        - {name: sim.seed, value: $(var seed), type: int}
        - {name: sim.geometric, value: $(equals $(var perception) geometric), type: bool}
  - node:
      pkg: paddock_sim
      exec: sim_perception
      name: perception
      namespace: $(var namespace)
      output: screen
      unless: $(var detector)
      param:
        - from: $(var config)
        - {name: sim.task, value: $(var task), type: str}
        - {name: sim.arena, value: $(var arena), type: str}
        - {name: sim.seed, value: $(var seed), type: int}
