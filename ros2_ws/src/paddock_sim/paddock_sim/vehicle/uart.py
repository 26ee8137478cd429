"""Joins a port on the in-process bus to the simulated board."""

from paddock_core.signals import Health
from paddock_ros.bus import Bus
from paddock_ros.channels import URGENT_REPEAT_S, Port, Priority, Write
from paddock_sim.vehicle.firmware import BYTE_S
from paddock_sim.vehicle.world import World


def wire_uart(bus: Bus, port: Port, world: World) -> None:
    """Open `port`, and send its writes to the board as the real serial device would."""

    def send(write: Write) -> None:
        world.write(write.data)
        if write.priority is Priority.URGENT:
            world.write(write.data, world.time_s + len(write.data) * BYTE_S + URGENT_REPEAT_S)

    bus.subscribe(port.send, send)
    bus.publish(port.state, Health(True))


def step(bus: Bus, port: Port, world: World) -> None:
    """Move the world and the bus on by one tick."""
    sent = world.step()
    bus.now_s = world.time_s
    if sent:
        bus.publish(port.received, sent)
    bus.advance(world.time_s)
