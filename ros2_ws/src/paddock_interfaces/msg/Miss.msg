# An obstacle that the mission has given up.
int32 run
int32 obstacle
string reason
