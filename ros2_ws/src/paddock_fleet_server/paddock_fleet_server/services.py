"""The parts of a running server, as the HTTP API sees them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from sqlalchemy import Engine

from paddock_fleet_server.accounts import AccountService
from paddock_fleet_server.broker.acl_writer import AclWriter
from paddock_fleet_server.broker.denials import Denials
from paddock_fleet_server.dispatcher import Dispatcher
from paddock_fleet_server.domain.people.messages import Messages
from paddock_fleet_server.ingest import Ingest
from paddock_fleet_server.maps.service import MapService
from paddock_fleet_server.notify.notifier import Notifier
from paddock_fleet_server.time_zones import TimeZones
from paddock_fleet_server.writer import Writer


@dataclass(frozen=True, slots=True)
class Addresses:
    """Where carts and people reach the server and the broker."""

    api: str
    broker: str
    broker_host: str
    broker_port: int
    tiles: str | None = None
    tiles_credit: str = ""


@dataclass(frozen=True, slots=True)
class Services:
    addresses: Addresses
    engine: Engine
    ingest: Ingest
    writer: Writer
    dispatcher: Dispatcher
    maps: MapService
    accounts: AccountService
    acl_writer: AclWriter
    denials: Denials
    messages: Mapping[str, Messages]  # by facility
    time_zones: TimeZones
    notifiers: Sequence[Notifier] = ()
