"""`paddock serve`: the planner and the detector, for a team's own Pi program."""

from typing import Annotated

import typer

from paddock_cli.options import Changes, Config, Profile, screen, settings_from


def serve(
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 5000,
    listen: Annotated[
        str, typer.Option(metavar="ADDRESS", help="0.0.0.0 lets anyone on the network call it.")
    ] = "127.0.0.1",
    allow_origin: Annotated[
        list[str] | None,
        typer.Option(metavar="URL", help="A web page that may call it; may be repeated."),
    ] = None,
    config: Config = None,
    profile: Profile = None,
    changes: Changes = None,
) -> None:
    """Plan move lists and read cards over HTTP, until Ctrl-C."""
    from paddock_cli.serving import guard, host

    settings = settings_from(config, changes, profile=profile)
    origins = [*map(guard.parse_origin, allow_origin or ())]
    with host.listen(listen, port) as bound:
        screen.print("Loading the planner and the detector. The first time, it must compile.")
        from paddock_cli.serving.routes import TeamRoutes

        say = host.in_background(screen.print)
        app = guard.guarded(TeamRoutes(settings, say).routes, listen, origins, say)
        screen.print(f"Serving on {' and '.join(host.addresses(bound))} until Ctrl-C.")
        if host.is_loopback(bound):
            screen.print("Only this machine can call it. For a Pi, add --listen 0.0.0.0.")
        host.HttpServer(app, bound).run()
