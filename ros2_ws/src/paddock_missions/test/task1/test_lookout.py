import pytest

from paddock_core.arena.estimate import PlacedBlock
from paddock_core.geometry import Pose
from paddock_core.path import Arc, DrivePath
from paddock_core.settings import Settings
from paddock_missions.task1.lookout import Lookout, Outlook

PATH = DrivePath(Pose(), (Arc(1.5),))


def block(gap_m, sd_m=0.001):
    """To the left of the path. The car's nose comes level with it after 0.77 m."""
    return (PlacedBlock(1, Pose(1.0, 0.15 + gap_m), 0.1, sd_m),)


def look(planned, found, car):
    return Lookout(PATH, planned, Settings()).look(found, PATH.length_m - car.x, car)


def test_a_block_that_has_come_near_the_path_is_tight_from_where_the_car_meets_it():
    assert look(block(0.05), block(0.02), Pose(0.2)).tight_m == pytest.approx(0.55, abs=0.03)


@pytest.mark.parametrize(("planned_m", "found_m"), [(0.1, 0.04), (0.012, 0.01), (0.05, 0.08)])
def test_a_block_that_leaves_enough_room_or_as_much_as_was_planned_is_not(planned_m, found_m):
    assert look(block(planned_m), block(found_m), Pose(0.7)) == Outlook()


def test_a_block_that_has_been_passed_no_longer_counts():
    assert look(block(0.05), block(0.0, 0.05), Pose(1.25)) == Outlook()


@pytest.mark.parametrize(("x", "doubtful"), [(0.2, False), (0.6, True)])
def test_a_gap_within_its_doubt_is_doubtful_shortly_before_it(x, doubtful):
    assert look(block(0.04), block(0.04, 0.03), Pose(x)).doubtful is doubtful


@pytest.mark.parametrize(("left_m", "grazing"), [(0.025, True), (0.01, False), (-0.025, False)])
def test_a_car_that_has_strayed_into_the_gap_is_about_to_graze(left_m, grazing):
    assert look(block(0.02), block(0.02), Pose(0.7, left_m)).grazing is grazing


def test_a_path_of_no_length_can_be_watched():
    assert (
        Lookout(DrivePath(Pose()), block(0.1), Settings()).look(block(0.1), 0, Pose()) == Outlook()
    )
