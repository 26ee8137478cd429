"""The checks of `paddock doctor`. `board` and `wheels_up` judge, and do no I/O."""
