# How a motion ended; the statuses are those of the action FollowPath.
string status
string detail
