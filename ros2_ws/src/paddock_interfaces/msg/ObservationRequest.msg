int32 run
int32 look      # tells requests apart, so that a late answer is discarded
View[<=1] view  # none: stop looking
bool enlarge
