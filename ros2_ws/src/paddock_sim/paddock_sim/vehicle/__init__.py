"""The simulated vehicle: firmware, chassis, sensors and their faults."""
