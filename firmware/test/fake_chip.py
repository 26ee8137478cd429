"""Runs the board layer on the host, under UBSan, against fake registers and a virtual clock.

A register access takes a microsecond, and the code between two accesses takes no time. An interrupt
may come at any access.
"""

import ctypes
import heapq
import subprocess
from itertools import count
from pathlib import Path

import fake_parts as parts
from checkout import ROOT
from fake_parts import BYTE_US, PORTS, TIMERS, field

from paddock_cli.firmware_inputs import header_text
from paddock_core.settings import Settings
from paddock_core.settings.change import changed

FLAGS = (
    "-std=c11 -O0 -ffp-contract=off -shared -fPIC -Wall -Wextra -Werror "
    "-fsanitize=undefined,float-cast-overflow -fno-sanitize-recover=all"
)
AHB1, APB1, APB2 = 0x30, 0x40, 0x44
SYSTICK, EXTI9_5, USART3, EXTI15_10 = -1, 23, 39, 40
THREAD_LEVEL = 16
# The timer, channel and alternate function of each pin that carries pulses.
PULSE_PINS = {
    ("B", 8): (4, 3, 2),
    ("B", 9): (4, 4, 2),
    ("E", 5): (9, 1, 3),
    ("E", 6): (9, 2, 3),
    **{("E", pin): (1, channel, 1) for channel, pin in enumerate((9, 11, 13, 14), 1)},
    **{("C", pin): (8, channel, 3) for channel, pin in enumerate((6, 7, 8, 9), 1)},
    ("B", 14): (12, 1, 9),
    ("B", 15): (12, 2, 9),
}
# From the schematic. A low pulse on a bridge's first pin raises pin 1 of its socket.
BRIDGES = {"A": "PB8 PB9", "B": "PE6 PE5", "C": "PE11 PE9", "D": "PE13 PE14"}
ENCODERS = {
    "A": (2, 1, "PA15 PB3"),
    "B": (3, 2, "PB4 PB5"),
    "C": (4, 2, "PB6 PB7"),
    "D": (5, 2, "PA0 PA1"),
}
WORD = ctypes.c_uint32


def pin_of(name):
    return name[1], int(name[2:])


def build_for_host(folder, **board):
    """The library carries its `settings`, by which a `FakeChip` wires its parts."""
    settings = changed(Settings(), {f"board.{name}": value for name, value in board.items()})
    (folder / "robot.h").write_text(header_text(settings))
    core, layer, file = ROOT / "firmware/core", ROOT / "firmware/stm32", folder / "board.so"
    drivers = [path for path in layer.glob("*.c") if path.name != "startup.c"]
    sources = [Path(__file__).with_suffix(".c"), *drivers, *core.glob("*.c")]
    includes = ["-I", core, "-I", layer, "-I", folder]
    subprocess.run(["cc", *FLAGS.split(), *includes, *sources, "-lm", "-o", file], check=True)
    library = ctypes.CDLL(file)
    library.settings = settings
    return library


class Processor(parts.Part):
    """SysTick and the interrupt controller."""

    def __init__(self, chip):
        super().__init__(chip)
        self.tick_pending, self._zero_us = False, 0

    def level(self, irq):
        return 0 if irq == SYSTICK else field(self[0x400 + irq // 4 * 4], irq % 4, 8) >> 4

    def enabled(self, irq):
        return field(self[0x100 + irq // 32 * 4], irq % 32, 1)

    def _count_down(self):
        self._zero_us = self.chip.now_us
        self.chip.at(self._zero_us + (self[0x14] + 1) / 16, self._reach_zero)

    def _reach_zero(self):
        self.tick_pending = True
        self._count_down()

    def read(self, offset):
        if offset == 0x18:
            return self[0x14] - int((self.chip.now_us - self._zero_us) * 16)
        return self.tick_pending << 26 if offset == 0xD04 else self[offset]

    def write(self, offset, value):
        super().write(offset, self[offset] | value if 0x100 <= offset < 0x120 else value)
        if (offset, value) == (0x10, 7):
            self._count_down()


class FakeChip:
    """As a reset leaves it. Arrange its parts, then `start` it."""

    def __init__(self, library):
        self.library, self.now_us, self.accesses = library, 0, 0
        self.wiring = wiring = library.settings.board
        left, right = (
            BRIDGES[socket].split() for socket in (wiring.left_motor, wiring.right_motor)
        )
        # The motors face away from each other.
        self._motor_pins = [*map(pin_of, (*left, *reversed(right)))]
        self.masked, self.at_access, self.motor_history = True, {}, []
        self._level, self._events, self._order, self._failure = THREAD_LEVEL, [], count(), None
        self._state = ctypes.byref(ctypes.c_char.in_dll(library, "fake_board"))
        self.processor, self.clocks = Processor(self), parts.Clocks(self)
        debug_pins = {"A": {0x00: 0xA8000000, 0x0C: 0x64000000}, "B": {0x00: 0x280, 0x0C: 0x100}}
        self.ports = {name: parts.Port(self, debug_pins.get(name, ())) for name in PORTS}
        self.timers = {number: parts.Timer(self, advanced=number in (1, 8)) for number in TIMERS}
        self.usart, self.adc, self.sonar = parts.Usart(self), parts.Adc(self), parts.Sonar(self)
        self.syscfg, self.exti, self.gyro = parts.Part(self), parts.Exti(self), parts.Gyro(self)
        self.i2c, self.watchdog = parts.I2c(self, self.gyro), parts.Watchdog(self)
        gates = {2: (APB1, 0), 3: (APB1, 1), 4: (APB1, 2), 8: (APB2, 1), 9: (APB2, 16)}
        gates |= {1: (APB2, 0), 5: (APB1, 3), 12: (APB1, 6)}
        self.set_pin("PD3", wiring.enable_level == "high")
        self._map = {
            0xE000E000: (self.processor, None),
            0x40023800: (self.clocks, None),
            0x40003000: (self.watchdog, None),
            0x40013C00: (self.exti, None),
            0x40004800: (self.usart, (APB1, 18)),
            0x40005800: (self.i2c, (APB1, 22)),
            0x40012000: (self.adc, (APB2, 8)),
            0x40013800: (self.syscfg, (APB2, 14)),
            **{at: (self.ports[name], (AHB1, bit)) for bit, (name, at) in enumerate(PORTS.items())},
            **{at: (self.timers[number], gates[number]) for number, at in TIMERS.items()},
        }
        self._hooks = {
            "fake_read": ctypes.CFUNCTYPE(WORD, WORD)(self._guarded(self._access)),
            "fake_write": ctypes.CFUNCTYPE(None, WORD, WORD)(self._guarded(self._access)),
            "fake_mask": ctypes.CFUNCTYPE(None, ctypes.c_bool)(self._guarded(self._mask)),
            "fake_sleep": ctypes.CFUNCTYPE(None)(self._guarded(self._sleep)),
        }
        for name, hook in self._hooks.items():
            ctypes.c_void_p.in_dll(library, name).value = ctypes.cast(hook, ctypes.c_void_p).value

    def _guarded(self, hook):
        """ctypes would swallow an exception, so `call` raises it afterwards."""

        def guarded(*arguments):
            try:
                return 0 if self._failure else hook(*arguments)
            except BaseException as failure:
                self._failure = failure
                return 0

        return guarded

    def call(self, function):
        result = getattr(self.library, function)(self._state)
        if self._failure:
            raise self._failure
        return result

    def _count_access(self):
        self.accesses += 1
        if action := self.at_access.pop(self.accesses, None):
            action()

    def _access(self, address, value=None):
        self._count_access()
        self._advance(self.now_us + 1)
        self._interrupt()
        base = address & (~0xFFF if address >= 0xE0000000 else ~0x3FF)
        part, gate = self._map[base]
        assert not gate or field(self.clocks[gate[0]], gate[1], 1), f"{address:#x} has no clock"
        return part.read(address - base) if value is None else part.write(address - base, value)

    def _mask(self, masked):
        if masked:
            # It counts as an access, so that an interrupt can come between the core and the mask.
            self._count_access()
            self._interrupt()
        self.masked = masked
        self._interrupt()

    def _sleep(self):
        while not self._pending():
            self._advance(self._events[0][0])

    def _advance(self, to_us):
        while self._events and self._events[0][0] <= to_us:
            self.now_us, _, action = heapq.heappop(self._events)
            action()
        self.now_us = to_us

    def _pending(self):
        edges = self.exti[0x14]
        raised = {
            USART3: self.usart.interrupting,
            EXTI9_5: edges & 0x3E0,
            EXTI15_10: edges & 0xFC00,
        }
        irqs = [irq for irq in raised if raised[irq] and self.processor.enabled(irq)]
        return [SYSTICK, *irqs] if self.processor.tick_pending else irqs

    def _interrupt(self):
        handlers = {
            SYSTICK: "board_on_systick",
            USART3: "board_on_uart",
            EXTI9_5: "board_on_echo",
            EXTI15_10: "board_on_echo",
        }
        for _ in range(100):
            if self.masked or not (pending := self._pending()):
                return
            irq = min(pending, key=self.processor.level)
            if self.processor.level(irq) >= self._level:
                return
            self.processor.tick_pending &= irq != SYSTICK
            outer, self._level = self._level, self.processor.level(irq)
            self.call(handlers[irq])
            self._level = outer
        raise AssertionError("an interrupt is never cleared")

    def at(self, time_us, action):
        heapq.heappush(self._events, (time_us, next(self._order), action))

    def idle_until(self, time_us):
        """Skip the polls of a flag that cannot change before then, unless something happens."""
        if self._level == THREAD_LEVEL and time_us > self.now_us:
            self._advance(min(time_us, self._events[0][0]))
            self._interrupt()

    def pins_changed(self):
        port, pin = pin_of(self.wiring.trigger_pin)
        self.sonar.on_trigger_pin(self.ports[port].output(pin))
        self.i2c.on_clock_pin(self.ports["B"].output(10) != 0)
        self.set_pin("PB10", True)
        self.set_pin("PB11", not self.i2c.held_for_clocks)
        shares = [self.high_share(*pin) for pin in self._motor_pins]
        if shares not in self.motor_history[-1:]:
            self.motor_history.append(shares)

    def set_pin(self, name, high):
        port, pin = pin_of(name)
        self.ports[port].inputs = self.ports[port].inputs & ~(1 << pin) | high << pin

    def set_echo_pin(self, high):
        self.set_pin(self.wiring.echo_pin, high)
        port, pin = pin_of(self.wiring.echo_pin)
        if field(self.syscfg[0x08 + pin // 4 * 4], pin % 4, 4) == [*PORTS].index(port):
            self.exti.edge(pin, high)

    def turn_encoder(self, socket, edges):
        timer, function, pins = ENCODERS[socket]
        if all(self.ports[p].function(n) == function for p, n in map(pin_of, pins.split())):
            self.timers[timer].count(edges)

    def high_share(self, port, pin):
        """How much of the time a pin is driven high, or None if it floats."""
        timer, channel, function = PULSE_PINS[port, pin]
        if self.ports[port].function(pin) == function:
            return self.timers[timer].high_share(channel)
        return self.ports[port].output(pin)

    @property
    def low_counts(self):
        """For how many of 1600 counts they are low: left forward and back, then right."""
        return [round((1 - self.high_share(*pin)) * 1600) for pin in self._motor_pins]

    @property
    def servo_us(self):
        pin = pin_of(self.wiring.servo_pin)
        return self.high_share(*pin) * self.timers[PULSE_PINS[pin][0]].period_us

    def start(self):
        self.call("board_make_safe")
        self.call("board_start")
        return self

    def send(self, data):
        for index, byte in enumerate(data, 1):
            self.at(self.now_us + index * BYTE_US, lambda byte=byte: self.usart.arrive(byte))

    def run(self, ticks):
        """The lines that were ended meanwhile. It returns as a tick falls due."""
        end_us = self.now_us + ticks * 10_000 - 1000
        while self.now_us < end_us:
            self.call("board_poll")
        *lines, self.usart.sent = self.usart.sent.split(b"\r\n")
        return [line.decode("ascii") for line in lines]
