import pytest

from paddock_core.arena.estimate import Learnt
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_missions.calibration.fit import Calibration


def applied(setting, value):
    return Calibration(found={setting: Learnt(setting, value, 0.2)}).applied_to(Settings())


@pytest.mark.parametrize("name", ["slip_deg", "backlash_deg"])
def test_a_fit_that_is_just_beyond_a_settings_range_gives_the_end_of_it(name):
    assert getattr(applied(f"vehicle.{name}", -0.3).vehicle, name) == 0


def test_a_fit_that_is_far_beyond_a_settings_range_is_refused():
    with pytest.raises(InputError, match=r"no car that can be.*slip_deg"):
        applied("vehicle.slip_deg", -2)
