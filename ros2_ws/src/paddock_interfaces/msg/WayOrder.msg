# A way over the courses of one map.
string id
int64 map_crc   # CRC-32 of the text on /route/map that it is for
WayLeg[] legs
float64 near_m  # about how far along it the vehicle is
