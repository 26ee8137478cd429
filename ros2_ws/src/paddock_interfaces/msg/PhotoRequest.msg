int32 run
int32 look  # comes back in the Observation
int32 obstacle
float64 stamp_s  # of the frame
Detection card
