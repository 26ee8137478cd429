"""The peripherals of a fake STM32F407, with the C30D's sensors on them.

Addresses and bits are spelt out here again, so that a slip in registers.h cannot hide itself.
"""

from collections import defaultdict

PORTS = dict(zip("ABCDE", range(0x40020000, 0x40021400, 0x400), strict=True))
TIMERS = {2: 0x40000000, 3: 0x40000400, 4: 0x40000800, 5: 0x40000C00, 12: 0x40001800}
TIMERS |= {1: 0x40010000, 8: 0x40010400, 9: 0x40014000}
INPUT, OUTPUT, ALTERNATE, ANALOG = range(4)
BYTE_US = 87


def field(word, index, bits):
    return word >> index * bits & 2**bits - 1


class Part:
    """A block of registers that hold what was written."""

    def __init__(self, chip, reset_values=()):
        self.chip, self.registers = chip, defaultdict(int, reset_values)

    def __getitem__(self, offset):
        return self.registers[offset]

    def read(self, offset):
        return self[offset]

    def write(self, offset, value):
        self.registers[offset] = value


class Port(Part):
    def __init__(self, chip, reset_values=()):
        super().__init__(chip, reset_values)
        self.inputs = 0

    def mode(self, pin):
        return field(self[0x00], pin, 2)

    def function(self, pin):
        """The alternate function, if the pin is given to one."""
        return field(self[0x24] << 32 | self[0x20], pin, 4) if self.mode(pin) == ALTERNATE else None

    def open_drain(self, pin):
        return bool(field(self[0x04], pin, 1))

    def pull(self, pin):
        return (None, "up", "down")[field(self[0x0C], pin, 2)]

    def output(self, pin):
        return field(self[0x14], pin, 1) if self.mode(pin) == OUTPUT else None

    def read(self, offset):
        return self.inputs if offset == 0x10 else self[offset]

    def write(self, offset, value):
        if offset == 0x18:
            offset, value = 0x14, self[0x14] & ~(value >> 16) | value & 0xFFFF
        super().write(offset, value)
        self.chip.pins_changed()


class Timer(Part):
    def __init__(self, chip, advanced=False):
        super().__init__(chip)
        self._advanced, self._prescaler = advanced, 0

    def write(self, offset, value):
        super().write(offset, value)
        if offset == 0x14 and value & 1:
            self._prescaler = self[0x28]
        self.chip.pins_changed()

    @property
    def period_us(self):
        return (self._prescaler + 1) * (self[0x2C] + 1) / 16

    def channel_mode(self, channel):
        return field(self[0x1C] << 16 | self[0x18], channel - 1, 8)

    def high_share(self, channel):
        """How much of a period the output is high, or None if nothing drives it."""
        enables = field(self[0x20], channel - 1, 4)
        if not enables & 1 or (self._advanced and not self[0x44] & 0x8000):
            return None
        assert self.channel_mode(channel) & 0x73 == 0x60, "not an output in PWM mode 1"
        active = min(self[0x30 + 4 * channel] / (self[0x2C] + 1), 1) if self[0x00] & 1 else 0
        return 1 - active if enables & 2 else active

    def count(self, edges):
        """Quadrature edges, which it counts only in encoder mode 3."""
        inputs = [self.channel_mode(channel) & 3 for channel in (1, 2)]
        if self[0x00] & 1 and self[0x08] & 7 == 3 and inputs == [1, 1] and not self[0x20] & 0xAA:
            self.registers[0x24] = (self[0x24] + edges) % (self[0x2C] + 1)


class Usart(Part):
    FRAMING_ERROR, OVERRUN, RECEIVED, CAN_SEND = 2, 8, 0x20, 0x80

    def __init__(self, chip):
        super().__init__(chip)
        self.sent, self.overruns, self._free_us = bytearray(), 0, 0

    @property
    def interrupting(self):
        return self[0x0C] & 0x20 and self[0x00] & (self.RECEIVED | self.OVERRUN)

    def arrive(self, byte, flags=0):
        if self[0x0C] & 0x2004 != 0x2004:
            return
        if self[0x00] & self.RECEIVED:
            self.overruns += 1
            self.registers[0x00] |= self.OVERRUN
        else:
            self.registers[0x00] |= self.RECEIVED | flags
            self.registers[0x04] = byte

    def read(self, offset):
        if offset == 0x00:
            self.chip.idle_until(self._free_us)
            return self[0x00] | (self.CAN_SEND if self.chip.now_us >= self._free_us else 0)
        if offset == 0x04:
            self.registers[0x00] = 0
        return self[offset]

    def write(self, offset, value):
        if offset != 0x04:
            return super().write(offset, value)
        assert self[0x0C] & 0x2008 == 0x2008, "the transmitter is off"
        assert self.chip.now_us >= self._free_us, "a byte was written over the one before"
        self.sent.append(value)
        self._free_us = self.chip.now_us + BYTE_US
        return None


class Adc(Part):
    PINS = (*(("A", pin) for pin in range(8)), ("B", 0), ("B", 1), *(("C", n) for n in range(6)))

    def __init__(self, chip):
        super().__init__(chip)
        self.counts, self.works, self._done_us = defaultdict(int), True, None

    def read(self, offset):
        if offset == 0x00 and self._done_us:
            self.chip.idle_until(self._done_us)
            return 2 if self.chip.now_us >= self._done_us else 0
        if offset == 0x4C:
            assert self.chip.now_us >= self._done_us, "read before the conversion ended"
            self._done_us = None
        return self[offset]

    def write(self, offset, value):
        if offset == 0x08 and value & 1 << 30 and self[0x08] & 1 and self.works:
            port, pin = self.PINS[self[0x34]]
            assert self.chip.ports[port].mode(pin) == ANALOG
            self.registers[0x4C] = self.counts[self[0x34]]
            self._done_us = self.chip.now_us + 62
        super().write(offset, value)


class Exti(Part):
    def write(self, offset, value):
        super().write(offset, self[0x14] & ~value if offset == 0x14 else value)

    def edge(self, line, rising):
        if self[0x08 if rising else 0x0C] & self[0x00] & 1 << line:
            self.registers[0x14] |= 1 << line


class Watchdog(Part):
    def __init__(self, chip):
        super().__init__(chip, {0x08: 0xFFF})
        self.fed_us, self.longest_fast_us = None, 0

    def timeout_us(self, oscillator_hz):
        return (4 << self[0x04]) * (self[0x08] + 1) / oscillator_hz * 1e6

    def write(self, offset, value):
        assert offset == 0x00 or self[0x00] == 0x5555, "the watchdog is locked"
        super().write(offset, value)
        if (offset, value) == (0x00, 0xCCCC):
            self.fed_us = self.chip.now_us
        elif (offset, value) == (0x00, 0xAAAA):
            self.longest_fast_us = max(self.longest_fast_us, self.chip.now_us - self.fed_us)
            self.fed_us = self.chip.now_us


class Clocks(Part):
    """The crystal takes `crystal_start_us` to start, or never does if that is None."""

    HSE_ON, HSE_READY, GUARDED, PLL_ON, PLL_READY = (1 << bit for bit in (16, 17, 19, 24, 25))

    def __init__(self, chip):
        super().__init__(chip, {0x00: 0x83, 0x04: 0x24003010})
        self.crystal_start_us, self._crystal_on_us = 2000, None

    @property
    def source(self):
        through_pll = self[0x08] >> 2 & 3 == 2
        return "crystal" if through_pll and self[0x04] & 1 << 22 else "internal"

    @property
    def core_hz(self):
        hz, pll, divider = 16e6, self[0x04], self[0x08] >> 4 & 15
        if self[0x08] >> 2 & 3 == 2:
            into_hz = (8e6 if self.source == "crystal" else 16e6) / (pll & 63)
            vco_hz = into_hz * (pll >> 6 & 511)
            assert 1e6 <= into_hz <= 2e6
            assert 192e6 <= vco_hz <= 432e6
            assert vco_hz / (pll >> 24 & 15) <= 48e6
            hz = vco_hz / (2 + 2 * (pll >> 16 & 3))
        return hz / (2 << divider - 8 if divider >= 8 else 1)

    def read(self, offset):
        if offset != 0x00:
            return self[offset]
        starts = None not in (self._crystal_on_us, self.crystal_start_us)
        crystal = starts and self.chip.now_us >= self._crystal_on_us + self.crystal_start_us
        locked = self[0x00] & self.PLL_ON and (crystal or not self[0x04] & 1 << 22)
        return self[0x00] | self.HSE_READY * crystal | self.PLL_READY * bool(locked)

    def write(self, offset, value):
        if offset == 0x00:
            value &= ~(self.HSE_READY | self.PLL_READY)
            if value & self.HSE_ON and self._crystal_on_us is None:
                self._crystal_on_us = self.chip.now_us
        if offset == 0x04:
            assert not self[0x00] & self.PLL_ON, "the PLL is set up while it runs"
            assert (value ^ self[0x04]) & 0xF0BC8000 == 0, "a reserved bit changes"
        if offset == 0x08:
            assert value & 3 != 2 or self.read(0x00) & self.PLL_READY, "the PLL has not locked"
            self.registers[0x08] = value = value & ~0xC | (value & 3) << 2
            assert self.core_hz <= 30e6, "too fast for flash with no wait state"
        if offset == 0x74 and value & 1 << 24:
            value = 0
        super().write(offset, value)


class Sonar:
    """An HC-SR04. `echo_us` is the pulse that it answers with, or None if it is unplugged."""

    def __init__(self, chip):
        self.chip, self.echo_us, self.triggers_us = chip, 2915, []
        self._rose_us, self._busy_until_us = None, 0

    def on_trigger_pin(self, high):
        now_us = self.chip.now_us
        if high:
            self._rose_us = now_us if self._rose_us is None else self._rose_us
        elif self._rose_us is not None:
            assert now_us - self._rose_us >= 10, "the trigger is too short"
            self._rose_us = None
            self.triggers_us.append(now_us)
            if self.echo_us is not None and now_us >= self._busy_until_us:
                self._busy_until_us = now_us + 450 + self.echo_us
                self.chip.at(now_us + 450, lambda: self.chip.set_echo_pin(True))
                self.chip.at(self._busy_until_us, lambda: self.chip.set_echo_pin(False))


class Gyro:
    """An ICM-20948. `counts` is its turn about z, at 250 degrees a second full scale."""

    def __init__(self, chip):
        self.chip, self.address, self.counts, self.deaf_until_us = chip, 0x68, 0, 0
        self.power_on()

    def power_on(self):
        self.registers = defaultdict(int, {(0, 0x00): 0xEA, (0, 0x05): 0x40, (0, 0x06): 0x41})
        self.registers[2, 0x01] = 0x01
        self.bank, self._woke_us = 0, None

    def answers(self, address):
        return address == self.address and self.chip.now_us >= self.deaf_until_us

    def write(self, register, value):
        if register == 0x7F:
            self.bank = value >> 4 & 3
            return
        self.registers[self.bank, register] = value
        if (self.bank, register) == (0, 0x06) and not value & 0x40 and self._woke_us is None:
            self._woke_us = self.chip.now_us

    def read(self, register):
        if self.bank != 0 or register not in (0x37, 0x38):
            return self.registers[self.bank, register]
        if self._woke_us is None or self.registers[0, 0x07] & 1:
            return 0
        assert self.chip.now_us - self._woke_us >= 35_000, "the gyro has not started yet"
        counts = self.counts >> (self.registers[2, 0x01] >> 1 & 3)
        return counts.to_bytes(2, signed=True)[register - 0x37]


class I2c(Part):
    """A master that moves on only by the sequences of the reference manual."""

    ENABLE, START, STOP, ACK, POS, RESET = 1, 0x100, 0x200, 0x400, 0x800, 0x8000
    STARTED, ADDRESSED, BYTE_DONE, REFUSED = 1, 2, 4, 0x400

    def __init__(self, chip, device):
        super().__init__(chip)
        self.device, self.held_for_clocks, self._clock_high = device, 0, True
        self._forget()

    def _forget(self):
        self.registers.clear()
        self._flags = self._seen = self._due_us = 0
        self._reading, self._pointer, self._received = False, None, []

    def on_clock_pin(self, high):
        """A device that was cut off in a byte lets SDA go after enough clocks."""
        if high and not self._clock_high and self.held_for_clocks:
            self.held_for_clocks -= 1
        self._clock_high = high

    def _raise(self, flags, bits):
        self._flags, self._seen = flags, 0
        self._due_us = self.chip.now_us + bits * self[0x1C] * 2 // 16

    def read(self, offset):
        if offset == 0x14:
            self.chip.idle_until(self._due_us)
            self._seen = self._flags if self.chip.now_us >= self._due_us else 0
            return self._seen
        if offset == 0x18 and self._seen == self.ADDRESSED:
            self._raise(0, 0)
            if self._reading:
                assert self[0x00] & (self.ACK | self.POS) == self.POS, "byte 2 must get no ACK"
                self._received = [self.device.read(self._pointer + step) for step in (0, 1)]
                self._raise(self.BYTE_DONE, 18)
        if offset == 0x10:
            assert not self._reading, "STOP must come before the last two bytes are read"
            return self._received.pop(0)
        return self[offset]

    def write(self, offset, value):
        if offset == 0x00:
            self._control(value)
        elif offset == 0x10:
            self._send(value)
        else:
            assert not self[0x00] & (self.ENABLE | self.RESET), "set up while on, or in reset"
            super().write(offset, value)

    def _control(self, value):
        if value & self.RESET:
            self._forget()
        self.registers[0x00] = value & ~(self.START | self.STOP)
        if value & self.START and not self.held_for_clocks:
            assert value & self.ENABLE
            assert [self.chip.ports["B"].function(pin) for pin in (10, 11)] == [4, 4]
            self._raise(self.STARTED, 1)
        if value & self.STOP:
            assert self._seen == self.BYTE_DONE, "STOP in the middle of a byte"
            self._reading, self._pointer = False, None
            self._raise(0, 0)

    def _send(self, byte):
        if self._seen == self.STARTED:
            self._reading = bool(byte & 1)
            assert not self._reading or self[0x00] & self.ACK, "byte 1 must get an ACK"
            self._raise(self.ADDRESSED if self.device.answers(byte >> 1) else self.REFUSED, 9)
            return
        assert self._flags == self._seen != self.ADDRESSED, "the bus is not ready for a byte"
        if self._pointer is None:
            self._pointer = byte
        else:
            self.device.write(self._pointer, byte)
        self._raise(self.BYTE_DONE, 9)
