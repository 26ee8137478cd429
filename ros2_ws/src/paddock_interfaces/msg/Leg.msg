View view
DrivePath path
float64 time_s
float64 clearance_m  # the margin to obstacles that the path keeps
bool passing  # the card is read on the way, and the car drives on without a halt
