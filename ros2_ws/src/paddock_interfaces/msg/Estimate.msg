float64 stamp_s
PlanarPose pose  # of the rear axle
float64 place_sd_m
float64 heading_sd_rad
float64 pushed_m  # the longest slide that odometry missed
Learnt[] settings
PlacedBlock[] blocks
