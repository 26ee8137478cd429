"""Whatever a tracker answers, the controller's limits hold in the simulated car."""

import math
from decimal import Decimal
from types import SimpleNamespace

import numpy as np
import pytest
from test_driving import NO_DRIFT, NOSE_M, Car, path, wall

from paddock_control import tracker
from paddock_control.controller import Controller
from paddock_control.tracker import Steer
from paddock_core.errors import InputError
from paddock_core.motion import MotionStatus
from paddock_core.settings.change import changed
from paddock_core.settings.profiles import profile_settings
from paddock_core.signals import Velocity
from paddock_core.site.centreline import Centreline
from paddock_maps.checks.drive import strays_on
from paddock_ros import topics

VEHICLE = NO_DRIFT.vehicle


@pytest.fixture
def install(monkeypatch):
    """Makes a function of the place on the path the tracker."""

    def install(answer):
        plugin = SimpleNamespace(steer=lambda car, segment, place_m: answer(place_m))
        monkeypatch.setattr(tracker, "load_plugin", lambda kind, name: lambda settings: plugin)

    return install


def drive(car, *arcs):
    car.begin(path(*arcs))
    car.until(lambda: car.heard[topics.MOTION_RESULT])
    car.run(0.5)
    assert (car.heard[topics.CMD_VEL][-1], car.world.speed_mps) == (Velocity(), 0)
    return car.heard[topics.MOTION_RESULT][0]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (lambda: 1 / 0, "ZeroDivisionError('division by zero') in test_tracker_plugins.py, line "),
        (lambda: Steer(curvature=math.nan), "curvature=nan"),
        (lambda: Steer(curvature=-math.inf), "curvature=-inf"),
        (lambda: Steer(curvature=0.0, limit_mps=math.nan), "limit_mps=nan"),
        (lambda: Steer(curvature=0.0, limit_mps=-1.0), "limit_mps=-1.0"),
        (lambda: Steer(curvature="left"), "TypeError"),
        (lambda: None, "AttributeError"),
    ],
)
def test_a_tracker_that_fails_at_speed_halts_the_car_with_the_cause(install, answer, cause):
    install(lambda place_m: answer() if place_m > 0.5 else Steer(curvature=0.0))
    car = Car()
    result = drive(car, (3.0,))
    assert result.status is MotionStatus.ABORTED
    assert result.detail.startswith("the tracker 'pure_pursuit' failed")
    assert cause in result.detail
    assert car.world.pose.x < 0.5 + VEHICLE.top_speed_mps**2 / (2 * VEHICLE.brake_mps2) + 0.05


@pytest.mark.parametrize("number", [np.float32, np.array, Decimal])
def test_a_tracker_may_answer_in_any_kind_of_number(install, number):
    install(lambda _: Steer(curvature=number(0.0), limit_mps=number(0.25)))
    car = Car()
    assert drive(car, (0.5,)).status is MotionStatus.SUCCEEDED
    assert {type(sent.speed_mps) for sent in car.heard[topics.CMD_VEL]} == {float}


def test_a_tracker_cannot_pass_the_top_speed_or_an_obstacle(install):
    install(lambda _: Steer(curvature=0.0, limit_mps=99.0))
    car = Car(blocks=[wall(1.5)])
    assert drive(car, (3.0,)).status is MotionStatus.OBSTACLE
    fastest_mps = max(sent.speed_mps for sent in car.heard[topics.CMD_VEL])
    assert fastest_mps == pytest.approx(VEHICLE.top_speed_mps)
    assert car.world.pose.x + NOSE_M < 1.45


def test_a_tracker_that_steers_away_is_held_to_the_lock_and_stopped_beside_the_path(install):
    install(lambda _: Steer(curvature=1e9))
    car = Car()
    assert drive(car, (3.0,)).status is MotionStatus.OFF_PATH
    for sent in car.heard[topics.CMD_VEL]:
        assert sent.yaw_rate_rps <= sent.speed_mps * VEHICLE.max_curvature * 1.000001
        assert sent.yaw_rate_rps * sent.speed_mps <= VEHICLE.lateral_mps2 * 1.000001


@pytest.mark.parametrize("limit_mps", [0.0, 1e-200])
def test_a_tracker_that_never_sets_off_ends_as_stalled(install, limit_mps):
    install(lambda _: Steer(curvature=0.0, limit_mps=limit_mps))
    assert drive(Car(), (1.0,)).status is MotionStatus.STALLED


def test_a_maps_trial_drive_uses_the_tracker(install):
    line, cart = Centreline(((0.0, 0.0), (50.0, 0.0)), loop=False), profile_settings("cart")
    assert not list(strays_on(line, cart))
    install(lambda _: Steer(curvature=0.1))
    assert list(strays_on(line, cart))


def test_an_unknown_tracker_is_refused_with_those_that_are_installed():
    with pytest.raises(InputError, match=r"no tracker 'stanly'.*pure_pursuit"):
        Controller(changed(NO_DRIFT, {"tracker.plugin": "stanly"}))
