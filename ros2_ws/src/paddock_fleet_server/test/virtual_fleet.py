"""The server's rules on a virtual clock, with lists for a broker and a database."""

from collections import Counter

from paddock_core.site.site_map_file import parse_site_map
from paddock_fleet_protocol.dialects import OWN_DIALECTS
from paddock_fleet_server.api.overview import cart_summary
from paddock_fleet_server.api.views import cart_view
from paddock_fleet_server.domain.commands.command_states import OPEN
from paddock_fleet_server.domain.fleet import Fleet
from paddock_fleet_server.domain.limits import Limits
from paddock_fleet_server.domain.output.outbox import Outbox
from paddock_fleet_server.domain.records import (
    TRAFFIC_COLUMNS,
    AlarmRecord,
    CartRecord,
    CommandRecord,
    FacilityMemory,
    Now,
    Numbering,
    Publication,
    RoundRecord,
    Saved,
    ZoneRecord,
)

EPOCH_MS = 1_798_200_000_000
FACILITIES = ("east", "west")
STEP_MS = 250


class VirtualFleet:
    dialects, expects_faults = OWN_DIALECTS, False

    def __init__(self, **limits):
        self.limits, self.ms, self.wall_offset_ms = Limits(**limits), 0, EPOCH_MS
        self.linked, self.failing_topics = True, []
        self.sent, self.packets, self.rows, self.places, self.records = [], [], [], [], {}
        self.start({name: Saved() for name in FACILITIES})
        self.start_adapters()

    def start(self, saved):
        outbox = Outbox(f"run{self.ms:08}", self.dialects, self.limits, self._deliver)
        self.fleet = Fleet(outbox, saved, self.now)
        self.site = self.fleet.facilities["east"]

    def start_adapters(self):
        for facility in self.fleet.facilities.values():
            facility.start()

    def check_faults(self):
        """The server would carry on, and so hide a fault of one of its own dialects."""
        faults = self.site.outbox.faults.total() + self._drops()["dialect_error"]
        assert self.expects_faults or not faults, [
            e[0][-1] for e in self.fleet.backlog.take(self.now).entries if e[0][-2]
        ]

    def restart(self):
        self.check_faults()
        commands = sorted(self.kept(CommandRecord), key=lambda record: record.id)
        saved = Saved(
            max((record.seq for record in [*commands, *self.kept(Numbering)]), default=0),
            self.kept(CartRecord),
            [record for record in commands if record.state in OPEN],
            [alarm for alarm in self.kept(AlarmRecord) if alarm.closed_ms is None],
            memory=next((each.memory for each in self.kept(FacilityMemory)), {}),
            published={each.version: f"{each.version:064}" for each in self.kept(Publication)},
            rounds=[each for each in self.kept(RoundRecord) if each.ended_ms is None],
            zones=[each for each in self.kept(ZoneRecord) if each.ended_ms is None],
        )
        self.linked, site, args = False, self.site.site, self.site.map_args
        self.start({"east": saved, "west": Saved()})
        if site is not None:
            self.site.use_map(site, args)
        self.start_adapters()
        self.linked = True

    @property
    def now(self):
        return Now(self.ms / 1000, self.now_ms())

    def now_ms(self):
        return self.wall_offset_ms + self.ms

    def publish(self, topic, payload, retain=False):
        """Why the message was dropped, or None."""
        self.last_uplink, before = (topic, payload), self._drops()
        self.fleet.receive(topic, payload, retain, self.now)
        for tally in self._tallies():
            assert tally.received == tally.stored + tally.pending + tally.dropped.total()
        self.check_faults()
        return next(iter(self._drops() - before), None)

    def wait(self, seconds, every_second=lambda: None):
        for _ in range(round(seconds * 1000 / STEP_MS)):
            self.ms += STEP_MS
            if self.ms % 1000 == 0:
                every_second()
            list(self.fleet.steps(self.now))

    def commit(self):
        backlog = self.fleet.backlog
        while backlog or backlog.has_records:
            batch = backlog.take(self.now)
            self.rows += [dict(zip(TRAFFIC_COLUMNS, e[0], strict=True)) for e in batch.entries]
            self.places += [entry[1] for entry in batch.entries if entry[1]]
            for record in batch.records:
                key = type(record), record.facility, record.id, getattr(record, "cart", None)
                self.records[key] = record
            backlog.committed(batch)

    def kept(self, kind):
        self.commit()
        return [r for r in self.records.values() if type(r) is kind and r.facility == "east"]

    def cart(self, cart):
        return self.fleet.facilities[cart.facility].carts[cart.name]

    def give(self, cart, name, **args):
        """A person's command; its `record` stays current."""
        commands = self.fleet.facilities[cart.facility].commands
        if name == "emergency_stop":
            return commands.stop(self.cart(cart), "kim", self.now)
        draft = commands.draft(self.cart(cart), name, args, "kim", self.now)
        commands.issue(draft, self.now)
        return draft.command

    def stop_all(self):
        return self.site.commands.stop_all(self.site.carts.values(), "kim", self.now)

    def publish_map(self, geojson, version=1):
        args = {"version": version, "sha256": f"{version:064}", "url": f"/maps/{version}"}
        self.site.publish_map(parse_site_map(geojson), args, "kim", self.now)

    def view(self, cart):
        """What `GET /carts/{cart}` gives."""
        return cart_view(self.fleet.facilities[cart.facility], self.cart(cart), self.now)

    def cart_summary(self, cart):
        """What the console's feed gives."""
        return cart_summary(self.fleet.facilities[cart.facility], self.cart(cart), self.now)

    def critical(self):
        return sorted(alarm.kind for alarm in self.site.alarms if alarm.severity == "critical")

    def alarms(self):
        return sorted((alarm.cart, alarm.kind) for alarm in self.site.alarms)

    def _deliver(self, packet):
        if packet.topic in self.failing_topics:
            return False
        if self.linked:
            self.packets.append((self.now.s, packet))
            self.sent.append((packet.topic, packet.payload))
        return self.linked

    def _tallies(self):
        return [self.fleet.unplaced, *(site.tally for site in self.fleet.facilities.values())]

    def _drops(self):
        return sum((tally.dropped for tally in self._tallies()), Counter())


def fate(order):
    return order.record.state, order.record.reason
