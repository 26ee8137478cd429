import asyncio
import ssl

import httpx
import paho.mqtt.client as paho
import pytest
from real_fleet import PATIENCE_S, TOKEN, certify, until
from wire_cart import V2Cart

from paddock_core.errors import InputError
from paddock_fleet_protocol.link import Broker, Link
from paddock_fleet_protocol.messages import Packet
from paddock_fleet_server.tls import Certificate


@pytest.fixture
def certificate(tmp_path):
    return certify(tmp_path / "with a space")


def test_api_and_broker_speak_only_tls_and_a_cart_that_trusts_them_gets_through(
    serve, certificate, radio, cleanup
):
    api = serve(certificate=certificate, public_host="localhost").api
    trust = ssl.create_default_context(cafile=certificate.chain)
    api.http = httpx.Client(headers={"Authorization": f"Bearer {TOKEN}"}, verify=trust)
    cleanup.enter_context(api.http)
    reply = api.post("carts", {"id": "c"})
    guide, login = reply["guide"], reply["credentials"]
    assert (guide["broker"][:18], guide["api"][:18]) == ("mqtts://localhost:", "https://localhost:")
    with pytest.raises(httpx.TransportError):
        httpx.get(guide["api"].replace("https", "http") + "/healthz")
    cart = V2Cart(radio(), "c")

    async def attempt(url, ca_file=None):
        outcome = asyncio.Queue()
        # The broker gives it the client id of its user name, whatever it asks for.
        link = Link(
            Broker.from_url(url, ca_file), "any", [], print, login["username"], login["password"]
        )
        link.on_up, link.on_down = lambda: outcome.put_nowait("up"), outcome.put_nowait
        task = asyncio.create_task(link.run())
        said = await asyncio.wait_for(outcome.get(), PATIENCE_S)
        if link.publish(Packet(cart.topic("position"), cart.body({"lat": 1, "lon": 2}), 1)):
            await asyncio.to_thread(until, lambda: api.online(cart))
        task.cancel()
        return said

    assert "CERTIFICATE_VERIFY_FAILED" in asyncio.run(attempt(guide["broker"]))
    assert asyncio.run(attempt(guide["broker"].replace("mqtts", "mqtt"))) != "up"
    assert asyncio.run(attempt(guide["broker"], certificate.chain)) == "up"

    answers, stranger = [], paho.Client(paho.CallbackAPIVersion.VERSION2)
    stranger.tls_set_context(trust)
    stranger.on_connect = lambda _, __, ___, code, ____: answers.append(str(code))
    stranger.connect("localhost", guide["port"])
    until(lambda: stranger.loop(0.05) is None or answers)
    assert answers == ["Not authorized"]


def test_certificate_that_cannot_be_used_is_refused_with_the_cause(tmp_path, certificate):
    other, locked = certify(tmp_path / "b"), certify(tmp_path / "c", "-passout", "pass:word")
    for bad, cause in {
        Certificate(certificate.chain, other.key): "its own key",
        Certificate(certificate.key, certificate.chain): "in PEM",
        Certificate(tmp_path / "none", other.key): "--tls-cert .*none: No such file",
        locked: "passphrase",
    }.items():
        with pytest.raises(InputError, match=cause):
            bad.check()
