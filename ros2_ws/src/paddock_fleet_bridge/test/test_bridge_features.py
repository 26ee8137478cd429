"""What the bridge offers beyond courses, and to which vehicles."""

from bridged_cart import Cart

from paddock_fleet_protocol.definition import Event, Result, Status, Zones


def test_a_cart_names_its_features_in_its_very_first_status():
    assert Cart().said(Status)[0].features == ("ways", "zones", "pause")


def test_a_vehicle_on_a_tour_has_none_and_refuses_a_pause():
    cart = Cart(
        changes={
            "route.mission": "tour",
            "route.map_pose": True,
            "obstacle_stop.scan": True,
            "obstacle_stop.all_round": True,
        }
    )
    assert cart.said(Status)[0].features == ()
    assert cart.results(cart.command("pause")) == [Result.REFUSED]


def test_a_late_go_on_does_not_end_a_newer_pause():
    cart = Cart()
    cart.command("pause", seq=501)
    assert (cart.results(cart.command("go_on", seq=500)), cart.orders.paused) == (
        [Result.REFUSED],
        True,
    )


def test_a_server_that_began_afresh_gets_its_zones_taken_in_the_end():
    cart = Cart()
    cart.send(Zones(900))
    for _ in range(4):
        cart.run(10)
        cart.send(Zones(3))
    cart.run(0.2)
    assert cart.said(Status)[-1].zones_seq == 3


def test_repeated_zones_make_up_for_lost_beacons():
    cart = Cart().drive()
    for _ in range(10):
        cart.send(Zones(1))
        cart.run(2)
    assert (cart.said(Event), cart.orders.released) == ([], True)
    cart.run(9)
    assert [event.code for event in cart.said(Event)] == ["COMMS_LOSS"]
