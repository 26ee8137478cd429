"""Draws a run's curves over one axis of time with matplotlib."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np
from matplotlib.figure import Figure

from paddock_bags.explain.series import Series
from paddock_bags.figures.canvas import BLUE, GREEN, ORANGE, PINK, RED, style

_COLOURS = BLUE, ORANGE, GREEN, PINK
# These have no value while there is nothing to measure, and a line would bridge that.
_DOTTED = ("Range (m)", "Off the path (cm)", "Headway (m)")
_SILENT_STEPS = 6
_LEFT, _RIGHT = 0.09, 0.975
_TOP_IN, _ROW_IN, _GAP_IN, _BOTTOM_IN = 0.32, 1.35, 0.36, 0.48


@dataclass(frozen=True, slots=True)
class Plots:
    """`area` is what the axes cover: left, top, width and height, as shares of the picture."""

    png: bytes
    area: tuple[float, float, float, float]


def draw_series(
    series: Series, span_s: tuple[float, float], problem_s: float | None
) -> Plots | None:
    """None if there is no curve to draw. A red line marks the first problem."""
    plots: dict[str, dict[str, np.ndarray]] = {}
    for (plot, name), curve in series.curves.items():
        if points := curve.points:
            plots.setdefault(plot, {})[name] = _broken(np.array(points), curve.width_s)
    if not plots:
        return None
    # Fixed margins give two runs one scale, and spare matplotlib a second drawing.
    height_in = _TOP_IN + _ROW_IN * len(plots) - _GAP_IN + _BOTTOM_IN
    top, bottom = 1 - _TOP_IN / height_in, _BOTTOM_IN / height_in
    grid = {"left": _LEFT, "right": _RIGHT, "top": top, "bottom": bottom}
    grid["hspace"] = _GAP_IN / (_ROW_IN - _GAP_IN)
    figure = Figure(figsize=(6, height_in), dpi=130)
    rows = figure.subplots(len(plots), sharex=True, squeeze=False, gridspec_kw=grid)[:, 0]
    for axes, (plot, curves) in zip(rows, plots.items(), strict=True):
        for (name, line), colour in zip(curves.items(), _COLOURS, strict=False):
            mark = "." if plot in _DOTTED or len(line) < 2 else "-"
            axes.plot(*line.T, mark, color=colour, label=name, lw=1.2, ms=3)
        if problem_s is not None:
            axes.axvline(
                problem_s, color=RED, lw=1, ls="--", label="first problem" * (axes is rows[0])
            )
        if axes.get_legend_handles_labels()[1]:
            spacing = {"columnspacing": 1, "handletextpad": 0.3, "handlelength": 1.4, "ncols": 4}
            axes.legend(
                loc="lower right", bbox_to_anchor=(1.02, 0.9), frameon=False, fontsize=9, **spacing
            )
        axes.set_title(plot, loc="left", fontsize=10)
        style(axes)
        axes.ticklabel_format(useOffset=False)
    rows[-1].set(xlabel="time in the recording (s)", xlim=span_s)
    figure.savefig(png := BytesIO(), format="png")
    return Plots(png.getvalue(), (_LEFT, 1 - top, _RIGHT - _LEFT, top - bottom))


def _broken(line: np.ndarray, bucket_s: float) -> np.ndarray:
    """Where the topic was silent, as `/cmd_vel` is at rest: a line there would show a ramp."""
    steps_s = np.diff(line[:, 0])
    usual_s = max(float(np.median(steps_s)) if len(steps_s) else 0.0, bucket_s)
    return np.insert(line, np.flatnonzero(steps_s > _SILENT_STEPS * usual_s) + 1, np.nan, axis=0)
