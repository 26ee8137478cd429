"""A setting that names a file may begin with `~`. One that names no home folder is refused."""

from pathlib import Path

import pytest

from paddock_bags.record.recorder import Recorder
from paddock_cli.doctor.machine import check_runs
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.paths import optional_path, runs_path, setting_path
from paddock_missions.tour.site import carried_map
from paddock_perception.detector.loading import load_configured
from paddock_sim.tour.stage import read_floor
from paddock_sim.vehicle.receiver import load_site
from paddock_tablet.pairing import pairing_file


def test_a_tilde_is_the_home_folder_and_an_empty_setting_is_no_path(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    assert runs_path(changed(Settings(), {"recorder.runs_dir": "~/runs"})) == tmp_path / "runs"
    assert optional_path("fleet.map", "maps/~old") == Path("maps/~old")
    assert optional_path("fleet.map", "") is None


def test_a_nul_is_refused_before_the_system_sees_it():
    with pytest.raises(InputError, match=r"fleet\.map .* NUL"):
        setting_path("fleet.map", "a\0b")


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("recorder.runs_dir", lambda settings: Recorder(settings, print)),
        ("recorder.runs_dir", lambda settings: list(check_runs(settings))),
        ("fleet.map", carried_map),
        ("site.map", read_floor),
        ("site.map", lambda settings: load_site(settings.site)),
        ("perception.model", lambda settings: load_configured(settings.perception)),
        ("tablet.pairing_file", lambda settings: pairing_file(settings.tablet)),
    ],
)
def test_the_home_of_an_unknown_user_is_refused_by_the_settings_name(name, use):
    with pytest.raises(InputError, match=f"^{name} is .*, but ~no-such-user names no home folder"):
        use(changed(Settings(), {name: "~no-such-user/file"}))
