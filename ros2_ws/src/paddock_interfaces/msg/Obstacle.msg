int32 id
int32 x      # cells from the west
int32 y      # cells from the south
string face  # N, E, S or W
