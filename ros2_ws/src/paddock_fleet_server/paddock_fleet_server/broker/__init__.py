"""The server's own Mosquitto, and the access rules that any broker should enforce."""
