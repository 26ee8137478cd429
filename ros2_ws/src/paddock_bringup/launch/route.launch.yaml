# A vehicle in a fleet. Its own drivers publish /fix, /heading and /scan; `config` names the broker.
launch:
  - arg:
      name: config
      default: $(find-pkg-share paddock_bringup)/config/cart.yaml
      description: the settings of all nodes
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}
  - arg: {name: mode, default: route, description: what run_info.yaml says was launched}

  - include: {file: $(dirname)/teleop.launch.yaml}
  - node:
      pkg: paddock_fleet_bridge
      exec: fleet_bridge
      name: fleet_bridge
      namespace: $(var namespace)
      output: screen
      param: [{from: $(var config)}]
  - node:
      pkg: paddock_missions
      exec: route
      name: route
      namespace: $(var namespace)
      output: screen
      param: [{from: $(var config)}]
