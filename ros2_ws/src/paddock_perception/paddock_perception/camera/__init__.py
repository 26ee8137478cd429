"""The camera: its devices, its calibration and its node."""
