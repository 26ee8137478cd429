# Perception and planning on a laptop, for a car that runs task2-split. They serve both tasks.
launch:
  - arg:
      name: config
      default: $(find-pkg-share paddock_bringup)/config/robot.yaml
      description: the settings of all nodes
  - arg: {name: namespace, default: "", description: "for all nodes, so that vehicles share a graph"}
  - arg:
      name: dds_profile
      default: $(find-pkg-share paddock_bringup)/config/fastdds-split.xml
      description: the settings of Fast DDS

  - include: {file: $(dirname)/task1-compute.launch.yaml}
