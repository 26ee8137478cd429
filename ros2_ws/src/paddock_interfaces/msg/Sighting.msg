# A card on a known face, as the camera saw it.
float64 stamp_s
int32 obstacle
string face
float64 bearing_rad  # left positive
float64 depth_m      # along the optical axis
