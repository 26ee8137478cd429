"""Decides which cards of a frame vote, and when a symbol is sure enough to be reported."""

import math
from collections.abc import Collection
from dataclasses import dataclass
from functools import partial

from paddock_core.arena.cards import BULLSEYE
from paddock_core.arena.plan import View
from paddock_core.arena.task1 import FrameVerdict, Sighting
from paddock_core.settings.mission import PerceptionSettings
from paddock_core.vision import Detection, Detections
from paddock_missions.estimation.estimator import Estimator, Match, Reading

_DISSENT_WEIGHT = 2
_ON_FACE = 1.5
"""In sides of a card. Unsure cards correct no drift, and a neighbour's is 1.67 away."""


@dataclass(frozen=True, slots=True, kw_only=True)
class FrameResult:
    """The view's card may be seen and have an `objection`, or have its votes and a `lookalike`."""

    sightings: tuple[Sighting, ...] = ()
    confirmed: tuple[Match, ...] = ()
    verdict: FrameVerdict | None = None
    objection: str = ""
    lookalike: bool = False


def read_frame(
    frame: Detections,
    estimator: Estimator,
    view: View | None,
    voters: Collection[int] | None,
    settings: PerceptionSettings,
) -> FrameResult:
    """Every card in sight may vote. The verdict is on the one that the car is driving to."""
    objection = partial(_objection, settings=settings)
    farthest_m = max(settings.sighting_range_m, settings.range_m)
    matches = estimator.see(frame, objection, voters, farthest_m)
    confirmed, lookalike, voted, own, refusal = [], False, False, None, ""
    reason = "there is no pose at its stamp" if matches is None else "no card lies on the face"
    for match in matches or ():
        needed = settings.votes + _DISSENT_WEIGHT * match.dissent
        enough = not match.objection and match.votes >= needed
        rival = estimator.rival_of(match) if enough else None
        if enough and not rival:
            confirmed.append(match)
        if view and (match.obstacle, match.face) == (view.obstacle, view.face):
            own, lookalike, voted = match.reading.detection, bool(rival), not match.objection
            refusal = match.objection
            reason = refusal or f"vote {match.votes} of {needed}"
            if rival:
                place = f"face {rival[1].value} of obstacle {rival[0]}"
                reason, voted = f"a card lies on the face, but it could be on {place}", False
    if (
        view
        and matches is not None
        and not own
        and (own := _unsure(frame, estimator, view, settings))
    ):
        reason = (
            f"a card lies on the face, but under perception.confidence ({settings.confidence:g})"
        )
    symbol, confidence = (own.symbol, own.confidence) if own else (0, 0.0)
    verdict = None
    if view:
        verdict = FrameVerdict(frame.stamp_s, view.obstacle, voted, reason, symbol, confidence)
    return FrameResult(
        sightings=tuple(
            Sighting(frame.stamp_s, m.obstacle, m.face, m.reading.bearing_rad, m.reading.depth_m)
            for m in matches or ()
        ),
        confirmed=tuple(confirmed),
        verdict=verdict,
        objection=refusal,
        lookalike=lookalike,
    )


def _unsure(
    frame: Detections, estimator: Estimator, view: View, settings: PerceptionSettings
) -> Detection | None:
    """A symbol on the view's face that the estimator never got."""
    cards = [
        card
        for card in frame.cards
        if card.confidence < settings.confidence and card.symbol != BULLSEYE
    ]
    if not (cards and frame.lens.fx > 0 and frame.lens.fy > 0):
        return None
    expected = estimator.expected_box(view.obstacle, view.face, frame.lens)
    near = (
        card
        for card in cards
        if math.dist(card.box.centre, expected.centre) < _ON_FACE * expected.height
        and expected.height / _ON_FACE < card.box.height < expected.height * _ON_FACE
    )
    return next(near, None)


def _objection(reading: Reading, settings: PerceptionSettings) -> str:
    if reading.depth_m > settings.range_m:
        return f"the card is {reading.depth_m:.2f} m away"
    if (bearing_deg := abs(math.degrees(reading.bearing_rad))) > settings.bearing_deg:
        return f"the face is {bearing_deg:.0f}° off the axis"
    if (speed_mps := abs(reading.velocity.speed_mps)) > settings.slow_mps:
        return f"the car is too fast, at {speed_mps:.2f} m/s"
    return ""
