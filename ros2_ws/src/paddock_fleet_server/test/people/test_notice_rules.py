"""When a receiver is told of which alarms."""

from dataclasses import replace

import pytest

from paddock_core.errors import InputError
from paddock_fleet_server.domain.people import notices
from paddock_fleet_server.domain.records import AlarmKind, AlarmRecord
from paddock_fleet_server.notify.receivers import read_receivers


def alarm(number, severity="critical", text="it moves"):
    return AlarmRecord("east", f"a{number}", f"c{number}", AlarmKind.STUCK, "", severity, text, 0)


class Desk:
    def __init__(self, *at_start):
        self.open, self.now_s, self.works = list(at_start), 0, True
        self.notices = notices.Notices(at_start, 300, lambda _: "09:00", 0)

    def wait(self, seconds=1):
        tried = []
        for _ in range(seconds):
            self.now_s += 1
            self.notices.see(self.open, self.now_s)
            if notice := self.notices.next(self.now_s):
                tried.append(notice)
                (self.notices.delivered if self.works else self.notices.failed)(self.now_s)
        return tried

    def titles(self, seconds=1):
        return [each.title for each in self.wait(seconds)]


def test_only_a_critical_alarm_comes_again_and_only_until_it_is_acknowledged_or_ends():
    desk = Desk()
    desk.open = [alarm(1, "warning")]
    assert desk.titles(900) == ["Warning: east c1: stuck"]
    desk.open = [alarm(1)]
    assert desk.titles(300) == ["Critical: east c1: stuck"]
    assert desk.titles(301) == ["Critical, still unacknowledged: east c1: stuck"] * 2
    desk.open = [replace(alarm(1), acknowledged_by="kim"), alarm(2)]
    assert desk.titles() == ["Critical: east c2: stuck"]
    desk.open.pop()
    assert desk.titles(900) == []


def test_restart_repeats_critical_alarms_but_no_warning():
    assert Desk(alarm(1, "warning"), alarm(2)).titles(9) == ["Critical: east c2: stuck"]


def test_alarm_that_flaps_is_told_once():
    desk, told = Desk(), []
    for second in range(200):
        desk.open = [alarm(1)] * (second % 2)
        told += desk.wait()
    assert len(told) == 1


def test_storm_is_bounded_and_counted_and_warnings_hold_up_no_critical_alarm():
    desk, told = Desk(), []
    for second in range(120):
        desk.open += [alarm(10 * second + each, "warning") for each in range(10)]
        told += desk.wait()
    assert len(told) == 6
    desk.open.insert(0, alarm("X"))
    (urgent,) = desk.wait()
    assert urgent.body.startswith("09:00 critical east cX stuck: it moves\n")
    assert urgent.body.count("\n") == notices.MOST_LINES
    assert sum(int(each.title.split()[2]) for each in [*told, urgent]) == 1201
    told = []
    for second in range(120):
        desk.open.append(alarm(f"X{second}"))
        told += desk.wait()
    assert 20 <= len(told) <= 22


def test_failed_notice_is_tried_ever_more_rarely_and_then_arrives(monkeypatch):
    monkeypatch.setattr(notices, "MOST_WAITING", 2)
    desk = Desk()
    desk.works, desk.open = False, [alarm(1), *(alarm(each, "warning") for each in (2, 3, 4))]
    assert len(desk.wait(300)) == 9
    desk.works, desk.open = True, []
    (notice,) = desk.wait(900)
    assert (notice.title, desk.notices.dropped) == ("Critical: east: 2 alarms, 1 critical", 2)
    assert notice.body.count("(it has ended)") == 2


def test_carts_words_forge_no_line_and_call_nobody():
    desk = Desk()
    desk.open = [alarm(1, text="a\r\n09:00 fake\x1b\u202e @everyone" + "x" * 999)]
    (notice,) = desk.wait()
    assert notice.body.startswith("09:00 critical east c1 stuck: a 09:00 fake @ everyone")
    assert len(notice.body) < 250


def test_words_before_a_url_choose_severity_and_facilities():
    texts = "json://h/?a=b", " Critical, west = json://h/?a=b\r", "east,warning=json://h/?a=b"
    found = read_receivers([("here", text) for text in texts], ["east", "west"])
    assert [(each.url, each.only_critical, each.facilities) for each in found] == [
        ("json://h/?a=b", False, ()),
        ("json://h/?a=b", True, ("west",)),
        ("json://h/?a=b", False, ("east",)),
    ]


@pytest.mark.parametrize("text", ["hush", "hush=json://h", "json://h/hush json://i", "", "://hush"])
def test_bad_receiver_is_named_only_by_its_place(text):
    with pytest.raises(InputError, match=r"^line 3: ") as refusal:
        read_receivers([("line 3", text)], ["east"])
    assert "hush" not in str(refusal.value)
