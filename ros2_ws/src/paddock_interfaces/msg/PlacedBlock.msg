int32 obstacle
PlanarPose pose  # its middle, and how far it is turned
float64 length_m
float64 sd_m  # of its place, seen from the car
