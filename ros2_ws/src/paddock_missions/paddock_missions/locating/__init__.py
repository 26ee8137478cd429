"""Where a vehicle is on a site's map, for the route and the tour alike."""
