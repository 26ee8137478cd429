"""One HTML page with the true path of each run of a sweep, and links to its failures."""

from collections.abc import Iterable, Sequence
from html import escape

from paddock_core.geometry import Point
from paddock_missions.score import Trial
from paddock_missions.stage import Stage
from paddock_sim.sweep import tally
from paddock_sim.vehicle.geometric import describe_detector

MAX_SHOWN = 2000
_MARGIN_M = 0.25
_STYLE = """
body { font: 14px system-ui, sans-serif; color: #22262b; margin: 24px }
section { display: grid; grid-template-columns: repeat(auto-fill, minmax(150px, 1fr)); gap: 14px }
figure { margin: 0; padding: 8px; border: 1px solid #e3e6ea; border-radius: 6px }
figcaption { font-size: 12px; overflow-wrap: anywhere }
polyline, polygon { fill: none; stroke: #0072b2; stroke-width: 0.025 }
.bad { border: 2px solid #c0392b }
.bad polyline, .bad polygon { stroke: #c0392b }
figure polygon.block { fill: #22262b; stroke: none }
"""


def page(runs: Sequence[Trial[Stage]]) -> str:
    """By set of settings, with the runs that are not clean first."""
    parts = []
    for params in dict.fromkeys(run.params for run in runs):
        own = sorted((run for run in runs if run.params == params), key=lambda r: r.verdict.clean)
        total, shown = tally(own), own[:MAX_SHOWN]
        read = "{cards_read} of {cards} cards read by ".format_map(total)
        read += describe_detector(own[0].stage.settings)
        cut = f"; the first {MAX_SHOWN} are shown" if len(own) > MAX_SHOWN else ""
        view_m = _view(shown)
        figures = "\n".join(_figure(run, view_m) for run in shown)
        heading = f"{params}: {total['clean']} of {len(own)} clean, {read}{cut}"
        parts.append(f"<h2>{escape(heading)}</h2>\n<section>{figures}</section>")
    title = escape(f"Sweep of {runs[0].stage.settings.sim.task}")
    head = f'<meta charset="utf-8"><title>{title}</title><style>{_STYLE}</style>'
    body = "\n".join([f"<h1>{title}</h1>", *parts])
    return f'<!doctype html>\n<html lang="en"><head>{head}</head><body>{body}</body></html>\n'


def _view(trials: Sequence[Trial[Stage]]) -> str:
    """One for all, so that they share a scale."""
    points = [corner for it in trials for block in it.stage.blocks for corner in block.corners]
    points += [pose.point for it in trials for pose in (it.stage.start, *it.track)]
    xs, ys = zip(*points, strict=True)
    west, north = min(xs) - _MARGIN_M, max(ys) + _MARGIN_M
    width_m, height_m = max(xs) + _MARGIN_M - west, north - min(ys) + _MARGIN_M
    return f"{west:.2f} {-north:.2f} {width_m:.2f} {height_m:.2f}"


def _figure(trial: Trial[Stage], view_m: str) -> str:
    verdict, stage = trial.verdict, trial.stage
    blocks = "".join(
        f'<polygon class="block" points="{_points(block.corners)}"/>' for block in stage.blocks
    )
    path = _points(pose.point for pose in trial.track)
    body = _points(stage.settings.vehicle.corners(trial.track[-1] if trial.track else stage.start))
    faults = "; ".join([verdict.reason, *verdict.blemishes])
    result = f"{verdict.time_s:.1f} s" if verdict.clean else faults
    link = f'<a href="{escape(trial.report)}">Play its report</a>' if trial.report else "No report"
    return (
        f'<figure class="{"clean" if verdict.clean else "bad"}">'
        f'<svg viewBox="{view_m}" role="img" aria-label="the path">{blocks}'
        f'<polyline points="{path}"/><polygon points="{body}"/></svg>'
        f"<figcaption>{'' if verdict.clean else f'{link}<br>'}<b>{escape(result)}</b><br>"
        f"{escape(stage.name)}, seed {stage.settings.sim.seed}</figcaption></figure>"
    )


def _points(points: Iterable[Point]) -> str:
    return " ".join(f"{x:.3f},{-y:.3f}" for x, y in points)
