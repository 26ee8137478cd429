"""The estimator's inner loops, compiled by numba."""
