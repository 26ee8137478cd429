int32 obstacle
string reason
