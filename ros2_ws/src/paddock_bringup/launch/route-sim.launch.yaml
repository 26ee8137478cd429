# The route launch with a simulated board (linked at serial.port), receiver and scanner.
launch:
  - arg: {name: config, description: "the settings of all nodes, with site.map and serial.port"}
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}

  - include:
      file: $(dirname)/route.launch.yaml
      arg: [{name: mode, value: route-sim}]
  - node:
      pkg: paddock_sim
      exec: site
      name: site
      namespace: $(var namespace)
      output: screen
      param: [{from: $(var config)}]
