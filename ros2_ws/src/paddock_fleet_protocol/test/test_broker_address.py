"""Whoever gives a sign of wanting TLS never sends a password in plain text."""

import ssl
from pathlib import Path

import pytest

from paddock_core.errors import InputError
from paddock_fleet_protocol.link import Broker

CA_FILE = Path(ssl.get_default_verify_paths().cafile)


@pytest.mark.parametrize(
    ("url", "ca_file", "port"),
    [("h:8883", CA_FILE, 8883), ("h:8883", None, 8883), ("h", CA_FILE, 8883), ("h:9", CA_FILE, 9)],
)
def test_a_bare_address_with_a_certificate_or_the_port_8883_has_tls(url, ca_file, port):
    broker = Broker.from_url(url, ca_file)
    assert (broker.port, broker.tls.check_hostname) == (port, True)


@pytest.mark.parametrize(("url", "ca_file"), [("mqtt://h:8883", None), ("MQTT://h", CA_FILE)])
def test_a_plain_address_with_either_is_refused(url, ca_file):
    with pytest.raises(InputError, match=r"plain text.*write mqtts://"):
        Broker.from_url(url, ca_file)
