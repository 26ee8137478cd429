bool ok
string reason
