"""A cart that asks for a persistent session, in which a broker keeps messages while it is away."""

import paho.mqtt.client as paho
import pytest
from operated_vehicle import OperatedVehicle
from real_fleet import until
from wire_cart import V1Cart, V2Cart, site_map

from paddock_core.geometry import Pose

STOP = "emergency_stop"


@pytest.fixture
def come_back(cleanup):
    """Connects with a persistent session and no will, and gives what the broker had kept."""

    def connect(reply, dialect):
        client = paho.Client(paho.CallbackAPIVersion.VERSION2, "kept", clean_session=False)
        client.username_pw_set(*(reply["credentials"][key] for key in ("username", "password")))
        heard, subscribed = [], []
        client.on_message = lambda _, __, message: heard.append(message.payload)
        client.on_subscribe = lambda *_: subscribed.append(True)
        client.connect("127.0.0.1", reply["guide"]["port"])
        client.subscribe([(each, 1) for each in reply["guide"]["dialects"][dialect]["subscribe"]])
        until(lambda: client.loop(0.05) or subscribed)
        client.disconnect()
        return b" ".join(heard).decode()

    return connect


@pytest.mark.parametrize("kind", [V1Cart, V2Cart])
def test_only_a_stop_waits_for_a_cart_that_is_away(serve, radio, come_back, kind):
    api = serve().api
    reply, cart = api.post("carts", {"id": "c1"}), kind(radio(), "c1")
    login = [reply["credentials"][key] for key in ("client_id", "username", "password")]
    cart.air.connect(reply["guide"]["port"], *login)
    cart.at()
    until(lambda: api.online(cart))
    come_back(reply, cart.dialect)
    resume, stop = api.give(cart, "resume"), api.give(cart, STOP)
    assert (resume["state"], stop["state"]) == ("sent", "sent")
    kept = until(lambda: come_back(reply, cart.dialect))
    assert (resume["id"] in kept, stop["id"] in kept) == (False, True)


def test_no_order_waits_for_a_vda5050_vehicle_that_is_away(serve, radio, come_back):
    api = serve(dialect_options={"vda5050": ["uagv/v2/acme=east"]}).api
    version = api.send("POST", "maps", content=site_map(road=[(0, 0), (90, 0)])).json()["version"]
    api.post(f"maps/{version}/publish")
    reply, air = api.post("carts", {"id": "a"}), radio()
    vehicle = OperatedVehicle("uagv/v2/acme/a", Pose(1, 0))
    login = [reply["credentials"][key] for key in ("client_id", "username", "password")]
    air.connect(reply["guide"]["port"], *login, will=(f"{vehicle.topic}/connection", "{}"))
    come_back(reply, "vda5050")

    def reports():
        state = vehicle.state(air.now_ms())
        air.publish(state.topic, state.payload)
        return [row["topic"] for row in api.items("traffic")]

    until(lambda: reports() and api.get("carts/a")["online"])
    api.post("carts/a/commands", {"name": "set_course", "args": {"course": "road"}})
    until(lambda: f"{vehicle.topic}/order" in reports())
    assert come_back(reply, "vda5050") == ""
