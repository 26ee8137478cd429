# A stretch of one course.
string course
float64 from_m
float64 to_m
bool plays      # its holes and waiting zones count
