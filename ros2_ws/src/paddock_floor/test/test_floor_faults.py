"""The protocol under a seeded storm of faults, and then in calm air."""

import heapq
import math
import random
from collections import Counter, defaultdict
from functools import lru_cache
from itertools import count

import pytest
from floor_rig import EPOCH_MS, KEY

from paddock_core.geometry import Pose
from paddock_core.site.floor import Advice, FloorAnswer, FloorLayout, FloorPlace, FloorWish
from paddock_floor import peers
from paddock_floor.component import RECEIVED, SEND, FloorComponent
from paddock_floor.config import FloorConfig
from paddock_ros import topics

STEP_S = 0.5
STORM_S, WORST_DELAY_S = 60.0, 4.0
# The last late datagram has landed, and everyone has been heard since.
CALM_S = STORM_S + WORST_DELAY_S + 2 * FloorConfig().beat_s
SPEED_MPS, DOCKING_S = 4.0, 1.5


class Device:
    """A point that never gives up a claim, so that only the protocol can keep it from starving."""

    def __init__(self, world, index):
        self.world, self.index, rng = world, index, world.rng
        self.home = self.at = (index * 0.3 - 3, -3.0)
        self.epoch_ms = EPOCH_MS + rng.choice([-1, 0, 1]) * 3_600_000 + rng.randrange(1000)
        self.boot, self.errand, self.served = 0, 0, 0
        self.floor, self.up_at_s = None, rng.uniform(0, 2)

    def start(self):
        world = self.world
        self.boot += 1
        config = FloorConfig(
            KEY, str(995 + self.index), clearance_m=0.9, wait_s=math.inf, **world.changes
        )
        self.floor = FloorComponent(config, self.boot, self.epoch_ms)
        self.answer, self.yielding = FloorAnswer(), False
        self.feed(topics.FLOOR_LAYOUT, world.layout)
        self.next_errand()

    def next_errand(self):
        rng, world = self.world.rng, self.world
        self.resources = world.chargers if rng.random() < 0.1 else (rng.choice(world.stops),)
        self.errand, self.there_s, self.asked_s = self.errand + 1, 0.0, world.now_s
        self.answer = FloorAnswer()

    def step(self):
        advice = self.answer.advice
        self.yielding |= advice in (Advice.GIVE_WAY, Advice.STEP_ASIDE)
        self.yielding |= self.world.now_s - self.asked_s > self.world.lingers_s
        if advice is Advice.GO:
            self.yielding = False
            arrived = self.drive(self.world.places[self.answer.resource])
            self.there_s = self.there_s + STEP_S if arrived else 0.0
        else:
            self.there_s = 0.0
            self.yielding = self.yielding and not self.drive(self.home)
        if self.there_s > DOCKING_S + 1:
            self.served += self.asked_s >= CALM_S
            self.next_errand()
        self.feed(
            topics.FLOOR_WISH, FloorWish(self.errand, self.resources, self.stands, Pose(*self.at))
        )
        self.take(self.floor.tick(self.world.now_s))

    @property
    def stands(self):
        return self.there_s >= DOCKING_S

    def drive(self, goal):
        share = SPEED_MPS * STEP_S / max(math.dist(self.at, goal), 1e-9)
        self.at = goal if share >= 1 else Pose(*self.at).towards(Pose(*goal), share).point
        return share >= 1

    def feed(self, channel, value):
        self.take(self.floor.receive(channel, value, self.world.now_s))

    def take(self, messages):
        for channel, value in messages:
            if channel is SEND:
                self.world.broadcast(self, value)
            elif channel is topics.FLOOR_ANSWER:
                self.answer = value
                self.world.seen[value.advice] += 1


class World:
    def __init__(self, seed, size, stops=None, lingers_s=math.inf, **changes):
        self.lingers_s = lingers_s
        self.rng, self.changes, self.now_s = random.Random(seed), changes, 0.0
        self.name = f"seed {seed}, {size} devices"
        self.stops = [
            f"punkt:eg/{n}" for n in range(stops or self.rng.randint(size // 2 + 1, size))
        ]
        self.chargers = tuple(f"lade:eg/{n}" for n in range(2 + size // 10))
        names = [*self.stops, *self.chargers]
        self.places = {name: (n % 7 * 2.5, n // 7 * 2.5) for n, name in enumerate(names)}
        self.layout = FloorLayout("eg", tuple(FloorPlace(n, *at) for n, at in self.places.items()))
        self.devices = [Device(self, index) for index in range(size)]
        self.loss, self.sides = self.rng.uniform(0.1, 0.6), [0] * size
        self.split_at_s = self.rng.uniform(0, 20)
        self.air, self.order, self.seen, self.contested = [], count(), Counter(), set()

    def broadcast(self, sender, data):
        rng = self.rng
        for device in self.devices:
            if self.now_s >= STORM_S:
                delays_s = [0.0]
            elif self.sides[device.index] == self.sides[sender.index] and rng.random() > self.loss:
                delays_s = [WORST_DELAY_S * rng.random() ** 3 for _ in range(rng.choice([1, 1, 2]))]
            else:
                delays_s = []
            for delay_s in delays_s:
                heapq.heappush(self.air, (self.now_s + delay_s, next(self.order), device, data))

    def step(self):
        self.now_s += STEP_S
        if self.now_s < STORM_S:
            self.rage()
        # What is sent in one step is heard in the next, so claims cross even in calm air.
        while self.air and self.air[0][0] < self.now_s:
            _, _, device, data = heapq.heappop(self.air)
            if device.floor:
                device.feed(RECEIVED, data)
        for device in self.devices:
            if device.floor is None and self.now_s >= device.up_at_s:
                device.start()
            if device.floor:
                device.step()
        self.check_holders()

    def rage(self):
        rng = self.rng
        if self.now_s >= self.split_at_s:
            self.split_at_s += rng.uniform(15, 45)
            parts = 1 if any(self.sides) else rng.randint(2, 3)
            self.sides = [rng.randrange(parts) for _ in self.devices]
        for device in self.devices:
            if device.floor and rng.random() < STEP_S / 100:
                device.floor, device.up_at_s = None, min(self.now_s + rng.uniform(0, 40), STORM_S)
                self.seen["reboot"] += 1

    def check_holders(self):
        going = defaultdict(list)
        for device in self.devices:
            if device.floor and device.answer.advice is Advice.GO:
                going[device.answer.resource].append(device)
        contested = {(r, a, b) for r, ds in going.items() for a in ds for b in ds if a is not b}
        doubled = [resource for resource, a, b in contested if a.stands and b.stands]
        if self.now_s < CALM_S:
            self.seen["doubled"] += len(doubled)
            self.seen["contested"] += len(contested & self.contested)
        else:
            where = f"{self.name}, at {self.now_s} s"
            assert not doubled, f"{where}: two stand on {doubled[0]}"
            assert not contested & self.contested, f"{where}: two go on after hearing each other"
        self.contested = contested

    def run(self, limit_s=400, servings=2):
        while hungry := [device.index for device in self.devices if device.served < servings]:
            assert self.now_s < limit_s, f"{self.name}: the devices {hungry} starve"
            self.step()
        return self.seen


@pytest.fixture(autouse=True)
def _read_each_datagram_once(monkeypatch):
    """Every device would get the same from the same bytes."""
    monkeypatch.setattr(peers, "decode", lru_cache(maxsize=2048)(peers.decode))


def test_after_any_storm_each_resource_has_one_holder_and_nobody_starves():
    seen = sum((World(seed, 2 + seed % 6).run() for seed in range(12)), Counter())
    assert all(seen[what] for what in ("doubled", "reboot", Advice.GIVE_WAY, Advice.STEP_ASIDE))


@pytest.mark.slow
@pytest.mark.parametrize(("seed", "size"), [(100, 12), (102, 50)])
def test_so_it_is_in_a_crowd(seed, size):
    # Waiters that stay on their stops form chains that clear one by one, which takes long to run.
    lingers_s = 3 if size > 20 else math.inf
    assert World(seed, size, stops=size, lingers_s=lingers_s).run(servings=1)["contested"]


def test_rank_by_serial_number_alone_starves_a_device_and_the_failure_names_its_seed():
    World(1, 4, stops=1).run(limit_s=200)
    with pytest.raises(AssertionError, match=r"seed 1, .* starve"):
        World(1, 4, stops=1, rank_by_serial=True).run(limit_s=200)
