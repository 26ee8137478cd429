"""Simulated runs and sweeps."""
