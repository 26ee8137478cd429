string phase            # IDLE, HELD, DRIVING, WAITING, FINISHED or FAILED
string detail           # why it is held, or why it failed
string course           # empty for none
float32[<=1] station_m  # from the course's start; empty off the course
int32[<=1] hole
bool in_waiting_zone
