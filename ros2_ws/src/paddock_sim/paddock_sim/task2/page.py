"""One HTML page with the true path of each run of a Task 2 sweep."""

from collections.abc import Iterable, Sequence
from html import escape

from paddock_core.geometry import Point
from paddock_missions.score import Trial
from paddock_sim.sweep import tally
from paddock_sim.task2.stage import Task2Stage
from paddock_sim.vehicle.geometric import describe_detector

MAX_SHOWN = 2000
_VIEW_M = "-1.3 -4 2.6 4.6"
_STYLE = """
body { font: 14px system-ui, sans-serif; color: #22262b; margin: 24px }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(150px, 1fr)); gap: 14px }
figure { margin: 0; padding: 8px; border: 1px solid #e3e6ea; border-radius: 6px }
figcaption { font-size: 12px }
polyline, polygon { fill: none; stroke: #0072b2; stroke-width: 0.025 }
.bad { border: 2px solid #c0392b }
.bad polyline, .bad polygon { stroke: #c0392b }
figure polygon.block { fill: #22262b; stroke: none }
"""


def page(runs: Sequence[Trial[Task2Stage]]) -> str:
    """By set of settings, with the runs that are not clean first."""
    parts = []
    for params in dict.fromkeys(run.params for run in runs):
        own = sorted((run for run in runs if run.params == params), key=lambda r: r.verdict.clean)
        total = tally(own)
        read = "{cards_read} of {cards} arrows read by ".format_map(total)
        read += describe_detector(own[0].stage.settings)
        cut = f"; the first {MAX_SHOWN} are shown" if len(own) > MAX_SHOWN else ""
        figures = "\n".join(_figure(run) for run in own[:MAX_SHOWN])
        heading = f"{escape(params)}: {total['clean']} of {len(own)} clean, {read}{cut}"
        parts.append(f"<h2>{heading}</h2>\n<section>{figures}</section>")
    head = f'<meta charset="utf-8"><title>Task 2 sweep</title><style>{_STYLE}</style>'
    body = "\n".join(["<h1>Task 2 sweep</h1>", *parts])
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>{body}</body></html>\n'


def _figure(trial: Trial[Task2Stage]) -> str:
    verdict, stage = trial.verdict, trial.stage
    blocks = "".join(
        f'<polygon class="block" points="{_points(block.corners)}"/>' for block in stage.blocks
    )
    path = _points(pose.point for pose in trial.track)
    body = _points(stage.settings.vehicle.corners(trial.track[-1]))
    faults = "; ".join([verdict.reason, *verdict.blemishes])
    result = f"{verdict.time_s:.1f} s" if verdict.clean else faults
    return (
        f'<figure class="{"clean" if verdict.clean else "bad"}">'
        f'<svg viewBox="{_VIEW_M}" role="img" aria-label="the path">{blocks}'
        f'<polyline points="{path}"/><polygon points="{body}"/></svg>'
        f"<figcaption><b>{escape(result)}</b><br>{escape(stage.name)}, "
        f"seed {stage.settings.sim.seed}</figcaption></figure>"
    )


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.3f},{-y:.3f}" for x, y in points)
