int32 run
int32 obstacle
string side
float64 confidence  # 0 for a fallback side
