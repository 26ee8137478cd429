# A path in the map frame.
PlanarPose start
Arc[] arcs
