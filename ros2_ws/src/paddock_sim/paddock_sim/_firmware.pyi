"""Types of the extension that firmware/host/build_ffi.py builds from binding.cdef."""

from collections.abc import MutableSequence
from typing import Any, Protocol

class Inputs(Protocol):
    encoders: MutableSequence[int]
    gyro_counts: int
    ir_counts: MutableSequence[int]
    battery_counts: int
    echo_fresh: bool
    echo_us: int

class Outputs(Protocol):
    pwm: MutableSequence[int]
    brake: bool
    servo_counts: int

class Core(Protocol):
    outputs: Outputs

class SimPose(Protocol):
    x: float
    y: float
    yaw: float

class Chassis(Protocol):
    scene: object
    pose: SimPose
    speed_mps: float
    yaw_rad_s: float
    curvature: float
    rolled_m: MutableSequence[float]
    contacts: int

class Command(Protocol):
    duty: MutableSequence[float]
    driven: bool

class _Ffi(Protocol):
    def new(self, ctype: str, init: object = ...) -> Any: ...
    def buffer(self, cdata: object, size: int = ...) -> Any: ...

class _Lib(Protocol):
    SIM_LAG_SLOTS: int
    def pd_boot(self, core: Core, config: object) -> None: ...
    def pd_receive(self, core: Core, byte: int, now_us: int) -> bool: ...
    def pd_tick(self, core: Core, inputs: Inputs, outputs: Outputs) -> None: ...
    def pd_transmit(self, core: Core, buffer: object, capacity: int) -> int: ...
    def sim_chassis_actuate(self, chassis: Chassis, outputs: Outputs) -> Command: ...
    def sim_chassis_count_contacts(self, chassis: Chassis) -> None: ...
    def sim_sensors_sample(
        self, sensors: object, chassis: Chassis, ranges: object, inputs: Inputs
    ) -> None: ...
    def sim_chassis_step(self, chassis: Chassis, outputs: Outputs) -> None: ...
    def sim_sensors_read(self, sensors: object, chassis: Chassis, inputs: Inputs) -> None: ...

ffi: _Ffi
lib: _Lib
