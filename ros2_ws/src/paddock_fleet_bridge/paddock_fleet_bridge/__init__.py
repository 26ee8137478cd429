"""The vehicle's end of the fleet's MQTT link."""
