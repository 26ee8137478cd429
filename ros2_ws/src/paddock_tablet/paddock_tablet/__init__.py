"""The sole owner of the tablet's Bluetooth port."""
