"""`bag-debug`: explains a recorded run, or compares two."""

import json
import math
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from paddock_bags import comparison_screen
from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.comparison import compare
from paddock_bags.explain.report import report
from paddock_bags.explain.timeline import Selection
from paddock_bags.figures.plot import draw_analysis
from paddock_bags.read.locate import locate
from paddock_bags.report_screen import show
from paddock_bags.terminal import AsJson, RunPath, notice, reading, refusals
from paddock_core.errors import InputError
from paddock_core.signals import Level

app = typer.Typer(add_completion=False, pretty_exceptions_enable=False)
_seconds = partial(typer.Option, metavar="SECONDS", show_default=False)
LevelName = StrEnum("LevelName", [level.name for level in Level])  # type: ignore[misc]


@app.command()
def explain(
    run: RunPath,
    other: Annotated[Path | None, typer.Argument(help="A second run, to set beside it.")] = None,
    since: Annotated[float, _seconds(help="Only events and legs from this time.")] = -math.inf,
    until: Annotated[float, _seconds(help="Only events and legs up to this time.")] = math.inf,
    grep: Annotated[
        list[str] | None,
        typer.Option(metavar="TEXT", help="Only events that contain this text; may be repeated."),
    ] = None,
    level: Annotated[
        LevelName, typer.Option(case_sensitive=False, help="Only events of this level or above.")
    ] = LevelName["INFO"],
    as_json: AsJson = False,
    plot: Annotated[
        Path | None, typer.Option(metavar="FILE.png", help="Draw the arena and the paths.")
    ] = None,
    page: Annotated[
        Path | None,
        typer.Option("--report", metavar="FILE.html", help="Write one page that plays it back."),
    ] = None,
) -> None:
    """Explain a recorded run: one timeline, the drift of each leg, and a summary.

    Given two, it compares their outcomes, times, cards, legs and settings.
    """
    with refusals("bag-debug"):
        if not since <= until:
            raise InputError(
                "--since and --until must be numbers of seconds, with --since the lesser"
            )
        texts = tuple(grep or ())
        selection = Selection(since_s=since, until_s=until, level=Level[level.name], grep=texts)
        if plot and plot.suffix.lower() != ".png":
            raise InputError(f"--plot {plot}: the name must end in .png")
        if page and page.suffix.lower() not in (".html", ".htm"):
            raise InputError(f"--report {page}: the name must end in .html")
        if plot and other:
            raise InputError("--plot draws one run; --report shows two together")
        recordings = [locate(path) for path in (run, other) if path]
        for recording in recordings:
            notice(recording.choice)
        with reading("Reading") as on_progress:
            analyses = [Analysis(each, selection, bool(page), on_progress) for each in recordings]
            if plot:
                draw_analysis(plot, analyses[0])
            if page:
                # Only here: it loads matplotlib.
                from paddock_bags.report_page import write_page

                write_page(page, *analyses)
    if as_json:
        whole = compare(*analyses) if other else report(analyses[0])
        print(json.dumps(whole, allow_nan=False))
        return
    if other:
        comparison_screen.show(compare(*analyses), Console(), selection != Selection())
    else:
        show(analyses[0], Console())
    if page:
        notice(f"The report is in {page}")
