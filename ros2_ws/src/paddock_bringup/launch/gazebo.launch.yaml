# A task with Gazebo for the board's motors, its sensors and the camera. Nodes follow /clock.
launch:
  - arg:
      name: config
      default: $(find-pkg-share paddock_bringup)/config/robot.yaml
      description: the settings of all nodes
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}
  - arg: {name: task, default: task1, description: the mission and its world}
  - arg: {name: arena, default: "", description: "the layout's file; empty is one from the seed"}
  - arg: {name: seed, default: "1", description: "draws the symbols, the cards and the errors"}
  - arg:
      name: uart
      default: /tmp/$(var namespace)/paddock-uart
      description: where the board's pty is linked
  - arg:
      name: perception
      default: camera
      description: the detector on Gazebo's frames, or a stand-in
      choice: [{value: camera}, {value: geometric}]
  - arg: {name: record_camera, default: "false", description: true also records the raw frames}
  - arg: {name: camera, default: "false", description: "for car:=mission, true adds perception"}
  - arg: {name: planner, default: "false", description: "for car:=mission, true adds the planner"}
  - arg: {name: gui, default: "false", description: true opens Gazebo's window}
  - arg: {name: car, default: $(var task), description: "the car's launch, such as mission"}
  # Each world has a time of its own.
  - set_remap: {from: /clock, to: clock}

  # It makes the clock, so it comes before the parameter that has the others follow it.
  - node:
      pkg: paddock_sim
      exec: gazebo_world
      name: world
      namespace: $(var namespace)
      output: screen
      param:
        - from: $(var config)
        - {name: serial.port, value: $(var uart), type: str}
        - {name: sim.task, value: $(var task), type: str}
        - {name: sim.arena, value: $(var arena), type: str}
        - {name: sim.seed, value: $(var seed), type: int}
        - {name: sim.geometric, value: $(equals $(var perception) geometric), type: bool}
        - {name: sim.gui, value: $(var gui), type: bool}
  - set_parameter: {name: use_sim_time, value: "true"}
  - include:
      file: $(dirname)/sim.launch.yaml
      arg: [{name: world, value: "false"}]
