# Why one frame did or did not vote.
float64 stamp_s
int32 obstacle
bool voted
string reason
int32 symbol  # 0 where nothing lay on the face
float64 confidence
