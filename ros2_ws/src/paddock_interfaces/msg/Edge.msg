# A side IR sensor met a face or lost it, with the rear axle at (x, y) on the map.
float64 stamp_s
string side  # left or right
float64 x
float64 y
bool met_face
