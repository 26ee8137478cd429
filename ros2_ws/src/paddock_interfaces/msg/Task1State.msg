string phase  # WAITING, IDLE, PLANNING, DRIVING, LOOKING, SAVING, DONE or FAILED
int32 run
int32 leg     # from 1
int32 legs
View[<=1] view
float64 remaining_m
string detail  # why it waits, or why it failed
