"""The inputs of `commands.py`. Each is made from the seed when it is first needed."""

import json
import math
import os
import shutil
import time
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import cv2
import numpy as np
import yaml
from benchmarks import bag_debug, fleet_history, map_import
from benchmarks.command_timing import run
from benchmarks.fleet_carts import FACILITY
from benchmarks.fleet_rig import Served
from benchmarks.map_check import FRAME
from sqlalchemy import create_engine

from paddock_bags.run_folder import RUN_INFO
from paddock_core.arena.cards import NAMES
from paddock_core.arena.layout import Arena
from paddock_core.arena.layout_rules import layout_line
from paddock_core.arena.start import task1_start
from paddock_core.settings import Settings
from paddock_fleet_server.domain.records import AlarmKind, State
from paddock_fleet_server.storage import tables
from paddock_fleet_server.storage.database import database_address, open_database
from paddock_sim.render.artwork import Design, artwork
from paddock_sim.render.backgrounds import ground
from paddock_sim.task1.arenas import generate_arena

_DAY_MS = 86_400_000
_CLEAR_OF_START_M = 0.5


@dataclass(frozen=True, slots=True, kw_only=True)
class Fleet:
    carts: int
    rows: int
    """In each of traffic, tracks, commands and alarms."""

    def __str__(self) -> str:
        return f"{self.carts:,} carts, {self.rows:,} rows"


FLEETS = Fleet(carts=10, rows=1000), Fleet(carts=1000, rows=100_000)


class Inputs:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.seed, self._numbers = folder, seed, count()

    def fresh(self, suffix: str = "") -> Path:
        """A name that nothing has yet."""
        return self.folder / f"fresh-{next(self._numbers)}{suffix}"

    def _once(self, name: str, make: Callable[[Path, np.random.Generator], object]) -> Path:
        if not (path := self.folder / name).exists():
            make(path, np.random.default_rng(self.seed))
        return path

    def arena(self, obstacles: int) -> Path:
        def make(file: Path, _: object) -> None:
            start = task1_start(Settings())
            for seed in count(self.seed):
                placed = generate_arena(seed).obstacles[:obstacles]
                room_m = min(math.dist(each.centre, (start.x, start.y)) for each in placed)
                if len(placed) == obstacles and room_m > _CLEAR_OF_START_M:
                    break
            file.write_text(layout_line(Arena(placed)))

        return self._once(f"arena-{obstacles}.txt", make)

    def photographs(self, number: int, width: int) -> Path:
        def make(folder: Path, rng: np.random.Generator) -> None:
            folder.mkdir()
            for index in range(number):
                picture, side = cv2.resize(ground(rng, 256), (width, width * 3 // 4)), width // 4
                card = artwork(int(rng.choice(list(NAMES))), Design.OLD, rng)
                y, x = rng.integers(side // 2, side * 3 // 2, 2)
                picture[y : y + side, x : x + side] = cv2.resize(card, (side, side))
                cv2.imwrite(str(folder / f"{index}.jpg"), picture)

        return self._once(f"photographs-{number}-{width}", make)

    def recording(self, obstacles: int) -> Path:
        """A simulated run of Task 1."""

        def make(folder: Path, _: object) -> None:
            how = "--perception", "geometric", "--seed", self.seed, "--out", folder
            run(["paddock", "sim", "task1", self.arena(obstacles), *how], self.folder, (0, 1))

        return max(self._once(f"recording-{obstacles}", make).iterdir())

    def long_recording(self, size_mb: int) -> Path:
        def make(folder: Path, _: object) -> None:
            shutil.copytree(self.recording(8), folder)
            (folder / "bag/bag_0.mcap").rename(folder / "seed.mcap")
            bag_debug.build(folder, "signals", size_mb)

        return self._once(f"long-{size_mb}", make)

    def cut_short(self, whole: Path) -> Path:
        """A new copy, as a loss of power would leave it."""
        shutil.copytree(whole, folder := self.fresh())
        (folder / "bag/metadata.yaml").unlink()
        file = folder / "bag/bag_0.mcap"
        os.truncate(file, file.stat().st_size * 3 // 4)
        return folder

    def runs(self, number: int) -> Path:
        """Each has notes of its own. Its other files are hard links, to spare the disk."""

        def make(folder: Path, rng: np.random.Generator) -> None:
            model, moment = self.recording(8), datetime(2025, 1, 1, tzinfo=UTC)
            started = yaml.safe_load(notes := (model / RUN_INFO).read_text())["started"]
            for gap_s in rng.uniform(60, 7200, number):
                moment += timedelta(seconds=gap_s)
                copy = folder / moment.strftime("%Y-%m-%d_%H-%M-%S_%f")
                others = shutil.ignore_patterns(RUN_INFO)
                shutil.copytree(model, copy, ignore=others, copy_function=os.link)
                own = moment.isoformat(timespec="seconds")
                (copy / RUN_INFO).write_text(notes.replace(started, own))

        return self._once(f"runs-{number}", make)

    def track(self, points: int) -> Path:
        """A noisy drive round a loop, as GPX."""

        def make(file: Path, rng: np.random.Generator) -> None:
            file.write_text(map_import.gpx(_loop(points, 0.5, 0.05, rng)))

        return self._once(f"track-{points}.gpx", make)

    def site_map(self, length_m: int) -> Path:
        def make(file: Path, rng: np.random.Generator) -> None:
            course = {
                "properties": {"kind": "course", "name": "k0", "loop": True},
                "geometry": {"type": "LineString", "coordinates": _loop(length_m // 2, 2, 0, rng)},
            }
            head = {"type": "FeatureCollection", "name": "site", "origin": [FRAME.lon, FRAME.lat]}
            file.write_text(json.dumps({**head, "features": [course]}))

        return self._once(f"map-{length_m}.json", make)

    def server_data(self, fleet: Fleet) -> Path:
        """A new copy of a server's folder."""
        made = self._once(f"fleet-{fleet.carts}", lambda path, rng: _fill(path, fleet, rng))
        return Path(shutil.copytree(made, self.fresh()))

    def backup(self, fleet: Fleet) -> Path:
        def make(file: Path, _: object) -> None:
            data = self.server_data(fleet)
            run(["paddock", "fleet", "backup", "--data", data, "-o", file], self.folder)

        return self._once(f"backup-{fleet.carts}.zip", make)


def _loop(
    points: int, step_m: float, noise_m: float, rng: np.random.Generator
) -> map_import.Places:
    """A ring with gentle waves, as longitudes and latitudes."""
    angles, radius_m = np.linspace(0, math.tau, points, endpoint=False), points * step_m / math.tau
    waves = sum(0.04 / n * np.sin(n * angles + rng.uniform(0, math.tau)) for n in range(2, 6))
    places = (radius_m * np.c_[1 + waves]) * np.c_[np.cos(angles), np.sin(angles)]
    places += rng.normal(0, noise_m, places.shape)
    return [FRAME.to_geodetic(x, y)[::-1] for x, y in places.tolist()]


def _fill(folder: Path, fleet: Fleet, rng: np.random.Generator) -> None:
    folder.mkdir(mode=0o700)
    first_ms = time.time_ns() // 1_000_000 - _DAY_MS
    engine = create_engine(database_address(None, folder))
    with engine.begin() as connection:
        fleet_history.fill(connection, fleet.rows, fleet.carts, first_ms)
    engine.dispose()
    Served(folder, None, []).furnish([f"c{number}" for number in range(fleet.carts)])
    moments_ms = first_ms + np.cumsum(rng.integers(1, _DAY_MS // fleet.rows, fleet.rows))
    carts, kinds = rng.integers(fleet.carts, size=fleet.rows), list(AlarmKind)
    commands, alarms = [], []
    for seq, (ms, cart) in enumerate(zip(moments_ms.tolist(), carts.tolist(), strict=True)):
        row = {"facility": FACILITY, "id": f"{ms:011x}bench", "cart": f"c{cart}"}
        command = {"name": "proceed", "args": {}, "seq": seq, "state": State.DONE}
        commands.append(row | command | {"issued_by": "admin", "issued_ms": ms, "updated_ms": ms})
        alarm = {"kind": kinds[ms % len(kinds)], "subject": "", "severity": "warning", "text": "x"}
        alarms.append(row | alarm | {"opened_ms": ms, "closed_ms": ms + 1000})
    engine = open_database(None, folder)
    with engine.begin() as connection:
        connection.execute(tables.commands.insert(), commands)
        connection.execute(tables.alarms.insert(), alarms)
    engine.dispose()
