"""The simulated world, the firmware emulator and the scorer."""
