"""The one estimator: where the car and the blocks are, and how the car errs."""
