string phase  # WAITING, IDLE, DRIVING, LOOKING, DONE or FAILED
int32 run
string step  # NONE, ARROW_1, ARROW_2, SWEEP, ROUND or PARK
string detail
float32[<=1] time_s  # none for a run that has failed
Measured measured
