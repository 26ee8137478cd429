"""`paddock foxglove`: the address that lets a viewer in."""

import socket

from paddock_cli.options import Changes, Config, Profile, notices, screen, settings_from


def foxglove(config: Config = None, profile: Profile = None, changes: Changes = None) -> None:
    """Print the address, with this car's key, at which Foxglove may start and drive it."""
    from paddock_tablet.pairing import ensure_pairing
    from paddock_telemetry.access import access_with_key, address, url, viewer_key

    settings = settings_from(config, changes, profile=profile)
    own = settings.foxglove
    link = url(own, own.port)
    if address(own).is_unspecified:
        link = f"ws://{socket.gethostname()}.local:{own.port}"
    screen.print(f"{link}/?key={viewer_key(ensure_pairing(settings.tablet))}")
    notices.print(
        f"With it, a viewer may {access_with_key(own).value}. "
        "`paddock tablet code --new` replaces the key."
    )
