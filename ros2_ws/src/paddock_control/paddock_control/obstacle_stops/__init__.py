"""The obstacle stops, one for each kind of sensor."""
