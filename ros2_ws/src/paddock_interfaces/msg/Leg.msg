View view
DrivePath path
float64 time_s
float64 clearance_m  # the margin to obstacles that the path keeps
