"""The floor as one device sees it, for missions, Foxglove and the technician."""

from dataclasses import replace

from paddock_core.site.floor import ClaimPhase, FloorDevice, FloorDrops, FloorStatus
from paddock_floor.claimant import Claimant
from paddock_floor.config import FloorConfig
from paddock_floor.peers import Peer, PeerTable
from paddock_floor.rules import Rules, master, serial_order


def status_of(
    config: FloorConfig,
    claimant: Claimant,
    table: PeerTable,
    rules: Rules,
    alarms: tuple[str, ...],
    now_s: float,
) -> FloorStatus:
    everyone = [claimant.device, *table.devices]

    def shown(peer: Peer) -> FloorDevice:
        device, silent_s = peer.heartbeat.device, now_s - peer.heard_s
        if device.phase is not ClaimPhase.REGISTERED:
            return replace(device, silent_s=silent_s)
        cause, blockers = rules.judge(device, [other for other in everyone if other is not device])
        return replace(device, silent_s=silent_s, cause=cause, blocker=rules.first(blockers))

    return FloorStatus(
        own=replace(claimant.device, cause=claimant.answer.cause, blocker=claimant.answer.blocker),
        peers=tuple(shown(table.peers[serial]) for serial in sorted(table.peers, key=serial_order)),
        master=master(device.serial for device in everyone) or "",
        group=config.group,
        key_set=bool(config.key),
        clearance_m=config.clearance_m,
        waited_s=claimant.waited_s,
        dropped=tuple(FloorDrops(*entry) for entry in table.drop_counts().items()),
        alarms=alarms,
    )
