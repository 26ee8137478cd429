string phase            # IDLE, HELD, DRIVING, WAITING, FINISHED or FAILED
string detail           # why it is held, or why it failed
string course           # empty for none
float32[<=1] station_m  # from the course's start; empty off the course
int32[<=1] hole
bool in_waiting_zone
string hold             # NONE, PAUSED, NEW_WAY, CLOSED_ROAD, OPEN_ROAD or GIVING_WAY
string way              # its id, or empty; the course and the station are then its leg's
int32[<=1] way_leg
float32[<=1] way_m
