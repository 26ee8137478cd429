"""The simulator of `paddock tablet try`, which a person lays out for, starts and watches."""
