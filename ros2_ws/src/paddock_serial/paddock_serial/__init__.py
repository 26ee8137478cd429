"""The sole owner of the UART to the motor board."""
