int32 symbol
float64 confidence
Box box  # round the whole card
