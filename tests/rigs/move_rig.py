"""A simulated car that is sent a move list word by word, as a team's Pi sends it to its board.

Each move starts from wherever the last one ended, so errors add up, and nothing corrects them.
"""

import math
import re

from paddock_control.controller import Controller
from paddock_core.mission import Outcome
from paddock_core.motion import Moves
from paddock_core.moves import parse_move
from paddock_missions.score import Evidence
from paddock_perception.detector.nearest_card import Aim, read_photograph, symbol_at
from paddock_ros import topics
from paddock_ros.bus import Bus
from paddock_ros.channels import Call
from paddock_serial.bridge import UART, SerialBridge
from paddock_sim.judging import name_touches, verdict_on
from paddock_sim.render.renderer import Renderer
from paddock_sim.rough import without_truth
from paddock_sim.vehicle import uart
from paddock_sim.vehicle.camera import lens_of
from paddock_sim.vehicle.true_car import true_mount
from paddock_sim.vehicle.world import World

_LINK_UP_S, _REST_S = 0.5, 0.2
_ACROSS = {"L": 1 / 6, "C": 1 / 2, "R": 5 / 6}


class MoveCar:
    """`ranges_m` has the true distance from the camera to the card at each photograph."""

    def __init__(self, stage, detector):
        self._stage, self._detector, settings = stage, detector, stage.settings
        self._world, believed = World(settings, stage.blocks, stage.start), without_truth(settings)
        self._bus = Bus([SerialBridge(believed), Controller(believed)])
        self._mount, self._replies = true_mount(settings), []
        self._renderer = Renderer(
            stage.blocks, lens_of(settings), self._mount.height_m, settings.sim.seed
        )
        self.track, self._touched_at, self.ranges_m = [], [], []
        self._bus.subscribe(topics.EXECUTE_MOVES.reply, self._replies.append)
        uart.wire_uart(self._bus, UART, self._world)
        self._bus.publish(topics.MAP_TO_ODOM, stage.start)

    def drive(self, commands):
        """The simulator's verdict on the run."""
        stage, reports, reason = self._stage, [], ""
        self._wait(_LINK_UP_S)
        for number, word in enumerate(commands):
            if move := parse_move(word, stage.settings.moves):
                self._bus.publish(topics.EXECUTE_MOVES.request, Call(str(number), Moves((move,))))
                while not self._replies:
                    self._step()
                if not (result := self._replies.pop().value).success:
                    reason = f"{word}: {result.status}"
                    break
                self._wait(_REST_S)
            elif snap := re.fullmatch(r"SNAP(\d+)_([CLR])", word):
                card = self._read(int(snap[1]), snap[2])
                reports += [(int(snap[1]), card.symbol)] if card else []
        run = Evidence(
            outcome=Outcome.FAILED if reason else Outcome.COMPLETE,
            reason=reason,
            time_s=self._world.time_s,
            track=self.track,
            touches=name_touches(
                self.track, self._touched_at, stage.blocks, stage.settings.vehicle
            ),
            reports=reports,
            photographed={obstacle for obstacle, _ in reports},
        )
        return verdict_on(stage, run)

    def _read(self, obstacle_id, side):
        assert self._world.speed_mps == 0
        camera, obstacle = (
            self._mount.in_plan(self._world.pose),
            self._stage.true.obstacle(obstacle_id),
        )
        self.ranges_m.append(math.dist(camera.point, obstacle.face_pose(obstacle.face).point))
        image, sure = self._renderer.render(camera), self._stage.settings.perception.confidence
        reading = read_photograph(self._detector, image, sure)
        return symbol_at(reading, Aim(_ACROSS[side]), image.shape[1], sure)

    def _wait(self, time_s):
        for _ in range(round(time_s / World.STEP_S)):
            self._step()

    def _step(self):
        uart.step(self._bus, UART, self._world)
        self._touched_at += [len(self.track)] * (self._world.contacts - len(self._touched_at))
        self.track.append(self._world.pose)
