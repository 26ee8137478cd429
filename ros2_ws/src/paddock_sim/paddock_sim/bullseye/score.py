"""Judges checklist A.5: the car comes up to the block, and reports its symbol with a photograph."""

import math

from paddock_core.arena.cards import NAMES
from paddock_missions.score import Evidence, Score
from paddock_sim.bullseye.stage import BullseyeStage

NEAR_M = 0.6
"""From the bumper to the block's middle, within which the car has come up to it."""


def score(stage: BullseyeStage, run: Evidence) -> Score:
    truth = next(iter(stage.symbols.values()), None)
    reported = [symbol for _, symbol in run.reports]
    blemishes = [
        f"id {symbol} was reported, but the block has {truth or 'no symbol'}"
        for symbol in reported
        if symbol != truth
    ]
    if truth and not reported:
        blemishes.append(f"id {truth} was not reported")
    if reported and not run.photographed:
        blemishes.append("there is no photograph")
    if reported and run.track:
        bumper = run.track[-1].to_parent(stage.settings.vehicle.nose_m)
        if (away_m := math.dist(bumper, stage.blocks[0].middle.point)) > NEAR_M:
            blemishes.append(f"it stopped {away_m:.2f} m from the block")
    right = truth is not None and truth in reported
    found = f"id {truth} ({NAMES.get(truth or 0)}) is right, on the {stage.placement.face} face"
    return Score(
        blemishes=blemishes,
        cards=len(stage.symbols),
        cards_read=int(right),
        wrong=sum(symbol != truth for symbol in reported),
        details={
            "block": stage.document,
            "symbol": truth,
            "reported": next(iter(reported), None),
            "photo": next(iter(run.photos.values()), None),
        },
        headline=found if right else "",
    )
