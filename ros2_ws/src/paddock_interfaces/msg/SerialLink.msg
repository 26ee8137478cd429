# The UART's health, and counts since the bridge started.
bool ok
string reason
int32 reboots
int32 watchdog_stops
int32 bad_lines
