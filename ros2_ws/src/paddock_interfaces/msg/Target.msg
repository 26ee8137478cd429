int32 run
int32 obstacle
int32 symbol
float64 confidence
string face
string photo  # the annotated file; empty if it could not be saved
