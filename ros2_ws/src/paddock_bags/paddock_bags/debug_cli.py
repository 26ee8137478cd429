"""`bag-debug`: explains a recorded run."""

import json
import math
from enum import StrEnum
from functools import partial
from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from paddock_bags.explain.analysis import Analysis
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
        typer.Option(
            "--report", metavar="FILE.html", help="Write one page with map, plots and photographs."
        ),
    ] = None,
) -> None:
    """Explain a recorded run: one timeline, the drift of each leg, and a summary."""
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
        recording = locate(run)
        notice(recording.choice)
        with reading("Reading") as on_progress:
            analysis = Analysis(recording, selection, page is not None, on_progress)
            if plot:
                draw_analysis(plot, analysis)
            if page:
                # Only here: it loads matplotlib.
                from paddock_bags.report_page import write_page

                write_page(page, analysis)
    if as_json:
        print(json.dumps(report(analysis), allow_nan=False))
    else:
        show(analysis, Console())
        if page:
            notice(f"The report is in {page}")
