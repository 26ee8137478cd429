# The value that a setting should have.
string setting
float64 value
float64 sd
