# An area that is slow or closed for a time.
float64[] lats
float64[] lons
float64 limit_mps  # 0 if it is closed
