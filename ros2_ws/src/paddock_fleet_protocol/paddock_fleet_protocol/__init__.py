"""The MQTT dialects and addresses of a fleet."""
