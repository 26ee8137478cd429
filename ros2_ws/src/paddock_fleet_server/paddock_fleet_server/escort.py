from paddock_fleet_server.vda5050.adapter import VehicleAdapter as Escort  # noqa: F401
