int32 run
int32 look
int32 symbol
float64 confidence
uint8[] raw_jpeg
uint8[] annotated_jpeg
