"""How one cart speaks one dialect, as JSON values. The codecs themselves write the samples."""

from paddock_fleet_protocol.definition import Ack, Body, Command, Position, Presence, Result, Status
from paddock_fleet_protocol.dialect import Dialect
from paddock_fleet_protocol.guards import encode
from paddock_fleet_protocol.messages import Packet, Stamp


def guide_for(dialect: Dialect, facility: str, cart: str, now_ms: int) -> dict[str, object]:
    def sample(data: Body, msg_id: str, boot_id: str, seq: int) -> dict[str, str] | None:
        stamp = Stamp(msg_id, boot_id, seq, now_ms)
        packet = encode(dialect, facility, cart, data, stamp, Status(battery_pct=81))
        if not isinstance(packet, Packet):
            return None
        return {"topic": packet.topic, "payload": packet.payload.decode(errors="backslashreplace")}

    stop = Command("k1", now_ms, "emergency_stop")
    answer = sample(Ack("k1", Result.DONE), "m2", "b1", 2)
    return {
        "publish": list(dialect.uplink_topics(facility, cart)),
        "subscribe": list(dialect.downlink_topics(facility, cart)),
        "commands": sorted(dialect.traits.commands),
        "sample": sample(Position(37.1, 127.1, heading_deg=90, speed_mps=3), "m1", "b1", 1),
        "command": answer and sample(stop, "s1", "s", 1),
        "answer": answer,
        "will": sample(Presence(online=False), "m0", "b1", 0),
    }
