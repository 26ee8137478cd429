# An upright rectangle, in pixels.
float64 left
float64 top
float64 right
float64 bottom
