# The route launch with a simulated board (linked at serial.port), receiver and scanner.
launch:
  - arg: {name: config, description: "the settings of all nodes, with site.map and serial.port"}

  - include:
      file: $(dirname)/route.launch.yaml
      arg: [{name: mode, value: route-sim}]
  - node:
      pkg: paddock_sim
      exec: site
      name: site
      output: screen
      param: [{from: $(var config)}]
