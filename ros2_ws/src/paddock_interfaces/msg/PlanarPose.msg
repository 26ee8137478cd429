# Metres and radians; of the rear axle where it is the car's.
float64 x
float64 y
float64 yaw
