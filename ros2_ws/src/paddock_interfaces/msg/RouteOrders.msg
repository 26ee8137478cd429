# What the fleet wants of the route mission. It halts unless this is repeated.
string course                # empty for none
float64 speed_reduction_pct
bool released                # a resume is in force
WayOrder[<=1] way            # in place of a course
TemporaryZone[] zones        # those that have not ended
bool paused                  # by its players
bool halting                 # to change its way
