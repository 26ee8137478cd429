# The Task 2 course as measured: each obstacle's middle in x, and its near face in y.
float64 x1
float32[<=1] near1_m
float64 x2
float32[<=1] near2_m
float32[<=1] length_m
string length_by  # bullseyes or sweep
