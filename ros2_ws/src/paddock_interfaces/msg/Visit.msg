# An obstacle to look at, from a view of any one of these faces.
int32 obstacle
string[] faces
