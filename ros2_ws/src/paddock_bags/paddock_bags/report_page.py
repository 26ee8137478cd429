"""One HTML file that plays a run back, or two together. It loads nothing."""

import json
from collections.abc import Iterator, Sequence
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from paddock_bags import comparison_screen, report_screen
from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.comparison import compare
from paddock_bags.explain.frames import card_name
from paddock_bags.explain.report import Report, report
from paddock_bags.explain.series import MAX_PHOTO_BYTES, Picture, Series
from paddock_bags.figures.plot import draw_analysis
from paddock_bags.figures.series import draw_series
from paddock_bags.page_elements import add, document, image, table
from paddock_bags.read.locate import locate
from paddock_bags.run_folder import REPORT, photo_in
from paddock_core.errors import os_errors_as
from paddock_core.geometry import Pose
from paddock_core.settings import Settings

_PACES = 0.25, 0.5, 1, 2, 4, 16, 64
_GROUP = 100
_LEAST_SPAN_S = 0.1
_SILENCE_S = 0.5
"""With no pose for this long, the car's place is unknown."""

_Span = tuple[float, float]


def write_report(run: Path) -> Path:
    """Write `report.html` into a run."""
    write_page(run / REPORT, Analysis(locate(run), with_series=True))
    return run / REPORT


def write_page(file: Path, *analyses: Analysis) -> None:
    """Of one analysis or two, each made `with_series`."""
    page = _comparison(*analyses) if len(analyses) > 1 else _single(analyses[0])
    html = f"<!doctype html>\n{tostring(page, 'unicode', 'html')}\n"
    with os_errors_as(f"{file}: cannot be written"):
        file.write_bytes(html.encode())


def _single(analysis: Analysis) -> Element:
    whole, title = report(analysis), f"Run {analysis.recording.name}"
    page, body = document(title)
    add(body, "h1", title)
    _verdict(body, whole["summary"])
    span_s = _span([analysis], [0.0])
    player = _controls(body, span_s, analysis.progress.began_s, "s into the recording")
    _stage(add(player, "div", kind="stages"), analysis, whole, span_s, 0.0)
    _gallery(player, analysis, whole["summary"], "Photographs", 0)
    table(body, "Summary", (), report_screen.facts(whole["summary"], analysis.mission))
    if whole["legs"]:
        headings = [heading.replace("\n", " ") for heading in report_screen.LEG_HEADINGS]
        table(body, "Legs", headings, map(report_screen.leg_row, whole["legs"]))
    return page


def _comparison(*pair: Analysis) -> Element:
    """Its one clock counts from each run's own START."""
    whole, names = compare(*pair), [analysis.recording.name for analysis in pair]
    page, body = document(f"Runs {names[0]} and {names[1]}")
    add(body, "h1", " ".join(comparison_screen.remarks(whole)))
    verdicts = add(body, "div", kind="pair")
    zeros_s = [analysis.progress.began_s for analysis in pair]
    player = _controls(body, span_s := _span(pair, zeros_s), 0.0, "s after START")
    stages = add(player, "div", kind="stages pair")
    if pair[0].spec is pair[1].spec and whole["comparison"]["same_layout"] is not False:
        stages.set("data-shared", "")
    for side, (analysis, run) in enumerate(zip(pair, whole["runs"], strict=True)):
        letter = "AB"[side]
        _verdict(verdicts, run["summary"], f"{letter}, {names[side]}: ")
        _stage(stages, analysis, run, span_s, zeros_s[side], letter)
        _gallery(player, analysis, run["summary"], f"Photographs of {letter}", side)
    tables = add(body, "div", kind="compared")
    for title, rows in comparison_screen.sections(whole).items():
        columns = 3 + any(row.difference for row in rows)
        headings = ("", *comparison_screen.HEADINGS)[:columns]
        table(tables, title, headings, (row[:columns] for row in rows))
    return page


def _span(analyses: Sequence[Analysis], zeros_s: Sequence[float]) -> _Span:
    """On the page's clock: all that was recorded and selected."""
    ends_s = [
        min(max(end_s, 0.0), analysis.bag.duration_s) - zero_s
        for analysis, zero_s in zip(analyses, zeros_s, strict=True)
        for end_s in (analysis.selection.since_s, analysis.selection.until_s)
    ]
    return round(min(ends_s), 3), round(max(*ends_s, min(ends_s) + _LEAST_SPAN_S), 3)


def _verdict(parent: Element, summary: Report, prefix: str = "") -> None:
    verdict = add(parent, "div", kind=f"verdict {report_screen.colour(summary)}")
    add(add(verdict, "p"), "strong", prefix + report_screen.verdict(summary))
    add(verdict, "p", summary["first_problem"] or "Nothing went wrong.")
    for warning in summary["warnings"]:
        add(verdict, "p", f"Warning: {warning}")


def _controls(body: Element, span_s: _Span, start_s: float, unit: str) -> Element:
    """Returns the player, at whose top they stay."""
    bar = add(player := add(body, "div", kind="player"), "div", kind="controls")
    add(bar, "button", "Play", id="play", type="button", title="Space")
    pace = add(bar, "select", id="pace", aria_label="Pace")
    for factor in _PACES:
        option = add(pace, "option", f"{factor:g}×", value=str(factor))
        if factor == 1:
            option.set("selected", "")
    first, last = map(str, span_s)
    times = {"min": first, "max": last, "step": "any", "value": f"{start_s:.3f}"}
    add(bar, "input", "", "", id="slider", type="range", aria_label="Time", **times)
    add(add(bar, "span", kind="clock"), "strong", id="clock").tail = f" {unit}"
    return player


def _stage(
    parent: Element, run: Analysis, whole: Report, span_s: _Span, zero_s: float, letter: str = ""
) -> None:
    """One run's map, plots, newest photograph and timeline. `playback.js` reads `data-run`."""
    series, stage = _series(run), add(parent, "section", kind="stage")
    extent = draw_analysis(png := BytesIO(), run)
    place = add(stage, "div", kind="place")
    image(add(place, "div", kind="map"), "png", png.getvalue(), "The map, with the car's paths")
    add(place, "p", kind="pose")
    problem_s = run.first_problem_s
    if plots := draw_series(series, (span_s[0] + zero_s, span_s[1] + zero_s), problem_s):
        image(add(stage, "div", kind="plots"), "png", plots.png, "The signals over time")
    story = add(stage, "div", kind="story")
    newest = add(story, "figure", kind="newest")
    add(newest, "div", kind="frame")
    add(newest, "figcaption")
    _timeline(story, whole["timeline"])
    played = {
        "letter": letter,
        "zero_s": zero_s,
        "end_s": run.bag.duration_s,
        "extent": extent,
        "plots": plots and plots.area,
        "body": (run.notes.settings or Settings()).vehicle.corners(Pose()),
        "silence_s": _SILENCE_S + 2 * series.track.spacing_s,
        "track": [
            [round(value, 3) for value in (t, pose.x, pose.y, pose.yaw)]
            for t, pose in series.track.samples
            if t > run.drift.track_since_s
        ],
    }
    stage.set("data-run", json.dumps(played, separators=(",", ":")))


def _timeline(parent: Element, events: list[Report]) -> None:
    """In groups, so that a browser lays out only those in view."""
    timeline = add(parent, "section", kind="timeline", aria_label="Timeline")
    for first in range(0, len(events), _GROUP):
        group = add(timeline, "ol")
        for event in events[first : first + _GROUP]:
            level = event["level"]
            row = add(group, "li", kind=level.lower(), data_t=str(event["t"]))
            add(row, "button", f"{event['t']:.2f}", type="button")
            add(row, "i", event["source"] + f" {level}" * (level != "INFO")).tail = " "
            add(row, "span", event["text"])


def _series(analysis: Analysis) -> Series:
    assert analysis.series, "a page needs an analysis that was made with_series"
    return analysis.series


def _gallery(player: Element, analysis: Analysis, summary: Report, title: str, side: int) -> None:
    pictures = sorted(_pictures(analysis, summary["targets"]), key=lambda it: it.t or 0.0)
    if pictures:
        add(player, "h2", title)
    gallery = add(player, "div", kind="photos", data_side=str(side))
    for picture in pictures:
        figure = add(gallery, "figure", kind="" if picture.missed is None else "missed")
        if picture.jpeg:
            image(figure, "jpeg", picture.jpeg, picture.caption)
        caption = add(figure, "figcaption")
        if picture.jpeg and picture.t is not None:
            figure.set("data-t", f"{picture.t:.3f}")
            add(caption, "button", f"{picture.t:.2f}", type="button").tail = " "
        add(caption, "span", picture.caption)
    if omitted := _series(analysis).photos_omitted:
        add(player, "p", f"{omitted} more photographs are left out; narrow the time.")


def _pictures(analysis: Analysis, targets: list[Report]) -> Iterator[Picture]:
    """Task 1's photographs are those in the run's folder. All others are the bag's own."""
    run, series, room = analysis.recording.run, _series(analysis), MAX_PHOTO_BYTES
    saved = [target for target in targets if target["photo"]] if run else []
    # Perception may hear of the run's end just before it hears of the last card.
    pictures = (it for it in series.photos if it.missed not in series.frames.confirmed_s)
    yield from (picture for picture in pictures if picture.missed is not None or not saved)
    for target in saved:
        assert run
        t = series.frames.confirmed_s.get(target["id"])
        caption = f"Obstacle {target['id']}: {card_name(target['symbol'])}"
        if (photo := photo_in(run, target["photo"])) is None:
            yield Picture(t, f"{caption}; its photograph is missing", b"")
        elif (room := room - photo.stat().st_size) < 0:
            yield Picture(t, f"{caption}; its photograph is too large for this page", b"")
        else:
            yield Picture(t, caption, photo.read_bytes())
