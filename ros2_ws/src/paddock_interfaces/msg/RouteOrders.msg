# What the fleet wants of the route mission. It halts unless this is repeated.
string course                # empty for none
float64 speed_reduction_pct
bool released                # a resume is in force
