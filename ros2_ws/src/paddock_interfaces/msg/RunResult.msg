int32 run
string outcome  # complete, timeout, estop or failed
string reason
float64 time_s
