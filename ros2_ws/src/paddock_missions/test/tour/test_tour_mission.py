"""One robot alone on its floor, whose calls to the controller can be lost."""

import pytest
from tour_rig import Floor

from paddock_core.site.tour import Milestone
from paddock_ros.topics import FOLLOW_PATH, TOUR_EVENT


@pytest.mark.parametrize("lost", [FOLLOW_PATH.request, FOLLOW_PATH.reply], ids=["request", "reply"])
def test_a_silent_drive_is_cancelled_and_the_stop_still_served(lost):
    floor = Floor(1, changes={"tour.dwell_s": 0})
    cancels, events = floor.listen(0, FOLLOW_PATH.cancel), floor.listen(0, TOUR_EVENT)
    (listener,) = (part for part in floor.robots[0].bus._ticks_due_s if lost in part.inputs)
    hear = listener.inputs[lost]
    listener.inputs[lost] = lambda call: None if call.id == "route/1" else hear(call)
    floor.until(lambda: sum(event.milestone is Milestone.SERVED for event in events) == 2, 60)
    assert [call.id for call in cancels] == ["route/1"]
