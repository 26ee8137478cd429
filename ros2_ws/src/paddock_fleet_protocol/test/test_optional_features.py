"""Ways, zones and the pause, which a cart or server of the first release knows nothing of."""

import msgspec
import pytest

from paddock_fleet_protocol import definition
from paddock_fleet_protocol.definition import Command, Feature, SetWay, Status, WayLeg, Zone, Zones
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_protocol.messages import Downlink, Dropped, Stamp

V2, V1, STAMP = OWN_DIALECTS["v2.1"], OWN_DIALECTS["v1"], Stamp("m", "b", 1, 0)
RING = (37.0, 127.0), (37.1, 127.0), (37.1, 127.1)


def heard(status):
    body = b'{"v":"2.1","msg_id":"m","boot_id":"b","seq":1,"ts":0,"data":%s}' % status
    return OWN_DIALECTS.ingest("fleet/v2/f/c/up/status", body).data


def sent(body):
    packet = V2.encode_down("f", "c", body, STAMP)
    return OWN_DIALECTS.decode_down(packet.topic, packet.payload)


def test_a_cart_that_names_no_feature_takes_only_the_first_release_s_commands():
    features = heard(b'{"stopped":false,"course":"east"}').features
    assert {name for name in definition.ARGUMENTS if not V2.can(name, features)} == {
        *("set_way", "pause", "go_on")
    }
    assert not V2.has(Feature.ZONES, features)


def test_a_feature_needs_both_the_cart_s_word_and_a_dialect_that_carries_it():
    status = heard(b'{"features":["ways","flight"],"doing":"flying"}')
    assert status == Status(features=("ways", "flight"), doing="flying")
    assert (V2.can("set_way", status.features), V2.can("pause", status.features)) == (True, False)
    assert (V1.can("set_way", list(Feature)), V1.encode_down("f", "c", Zones(1), STAMP)) == (
        False,
        None,
    )


def test_the_most_zones_and_the_longest_way_fit_a_message():
    ring = ((-37.1234567, -127.1234567),) * definition.MAX_CORNERS
    zones = Zones(
        2**53, (Zone("z" * 64, "slow", ring, 86400.123, 2.7777778),) * definition.MAX_ZONES
    )
    legs = (WayLeg("n" * 128, 123456.789012345, 123456.789012345, True),) * definition.MAX_WAY_LEGS
    way = Command("c", 1, "set_way", msgspec.to_builtins(SetWay("w", 1, legs)))
    assert [type(sent(body)) for body in (zones, way)] == [Downlink, Downlink]


@pytest.mark.parametrize(
    "zone",
    [
        {"kind": "slow", "ring": RING},
        {"kind": "slow", "ring": RING, "limit_mps": 0},
        {"kind": "closed", "ring": RING[:2]},
        {"kind": "closed", "ring": ((127.0, 37.0), *RING)},
    ],
)
def test_a_set_with_a_zone_that_makes_no_sense_is_dropped_whole(zone):
    assert isinstance(sent(Zones(1, ({"zone_id": "z", "left_s": 5} | zone,))), Dropped)
