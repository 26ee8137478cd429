# A stretch at one steering angle.
float64 length_m   # negative reverses
float64 curvature  # 1/m, left positive
