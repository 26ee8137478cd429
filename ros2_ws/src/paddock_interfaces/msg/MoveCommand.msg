string command  # FC or BC in centimetres; FL, FR, BL or BR in degrees
float64 value
