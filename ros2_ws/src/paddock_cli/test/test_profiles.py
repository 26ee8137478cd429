"""A vehicle's kind: its profile, its mission and its simulated world."""

import pytest
from typer.main import get_command

from paddock_bringup import CONFIG
from paddock_cli.commands import app
from paddock_cli.options import settings_from
from paddock_core.errors import InputError
from paddock_core.settings.change import changed
from paddock_core.settings.profiles import PROFILES, profile_settings
from paddock_core.settings.robot_yaml import from_parameters, load_settings, read_parameters

FILES = {"mini": "robot.yaml", "cart": "cart.yaml", "service": "service.yaml"}


@pytest.mark.parametrize("name", PROFILES)
def test_each_shipped_file_is_its_profile(name):
    assert load_settings(CONFIG / FILES[name]) == settings_from(None, None, profile=name.title())


@pytest.mark.parametrize(
    ("name", "changes", "kind"),
    [
        ("mini", {}, ("route", "course")),
        ("cart", {}, ("route", "course")),
        ("service", {}, ("route", "floor")),
        ("service", {"tour.stops": "Post, Lab"}, ("tour", "floor")),
    ],
)
def test_a_file_that_names_no_mission_or_world_gets_those_of_its_vehicle(name, changes, kind):
    given = read_parameters(CONFIG / FILES[name]).items()
    older = from_parameters({k: v for k, v in given if k not in ("route.mission", "site.world")})
    for settings in changed(older, changes), changed(profile_settings(name), changes):
        assert (settings.site_mission, settings.site_world) == kind


def test_a_tour_can_be_named_without_its_stops():
    assert settings_from(None, ["route.mission=tour"], profile="service").site_mission == "tour"


@pytest.mark.parametrize(
    ("profile", "changes", "cause"),
    [
        ("service", ["route.mission=route", "tour.stops=Lab"], "names stops, but route.mission"),
        ("cart", ["route.mission=tour"], "needs obstacle_stop.all_round and route.map_pose"),
        ("cart", ["site.world=floor"], "only course simulates"),
        ("service", ["site.world=course"], "only floor simulates"),
        ("bus", [], "no profile 'bus'; use mini or cart or service"),
        ("mini", ["tracker.plugin=none"], "no tracker 'none'.*pure_pursuit"),
        ("mini", ["planner.plugin=none"], "no planner 'none'.*quickest"),
    ],
)
def test_what_cannot_be_is_refused_with_the_cause(profile, changes, cause):
    with pytest.raises(InputError, match=cause):
        _ = settings_from(None, changes, profile=profile).site_world


def test_a_profile_beside_a_file_is_refused():
    with pytest.raises(InputError, match="--profile or --config, not both"):
        settings_from(CONFIG / "cart.yaml", None, profile="cart")


def test_every_command_with_config_takes_a_profile():
    def flags(command):
        yield command.name, {flag for parameter in command.params for flag in parameter.opts}
        for name in command.list_commands(None) if hasattr(command, "list_commands") else ():
            yield from flags(command.get_command(None, name))

    configured = [(name, each) for name, each in flags(get_command(app)) if "--config" in each]
    assert {"task1", "floor", "plan", "check"} <= {name for name, _ in configured}
    assert [name for name, each in configured if "--profile" not in each] == []
