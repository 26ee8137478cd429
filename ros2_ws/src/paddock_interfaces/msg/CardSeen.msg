# A card that faces the carpark, seen from a camera at `eye` on the map.
float64 stamp_s
int32 symbol
float64 confidence
PlanarPose eye
float64 turning_rps
float64 bearing_rad
float64 depth_m
