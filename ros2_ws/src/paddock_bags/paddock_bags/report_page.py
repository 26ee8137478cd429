"""One HTML file with the verdict, map, plots, photographs and timeline. It loads nothing."""

import hashlib
from base64 import b64encode
from collections.abc import Iterable, Iterator, Sequence
from importlib.resources import files
from io import BytesIO
from pathlib import Path
from xml.etree.ElementTree import Element, SubElement, tostring

from paddock_bags import report_screen
from paddock_bags.explain.analysis import Analysis
from paddock_bags.explain.report import Report, report
from paddock_bags.explain.series import MAX_PHOTO_BYTES
from paddock_bags.figures.plot import draw_analysis
from paddock_bags.figures.series import draw_series
from paddock_bags.run_folder import PHOTOS
from paddock_bags.terminal import printable
from paddock_core.errors import os_errors_as


def write_page(file: Path, analysis: Analysis) -> None:
    """Every recorded text goes in as an element's text, so none can become markup."""
    whole, page = report(analysis), Element("html", lang="en")
    summary, name = whole["summary"], (analysis.recording.run or analysis.recording.path).name
    _head(page, f"Run {name}")
    body = SubElement(page, "body")
    _add(body, "h1", f"Run {name}")
    verdict = _add(body, "div", kind=f"verdict {report_screen.colour(summary)}")
    _add(_add(verdict, "p"), "strong", report_screen.verdict(summary))
    _add(verdict, "p", summary["first_problem"] or "Nothing went wrong.")
    for warning in summary["warnings"]:
        _add(verdict, "p", f"Warning: {warning}")
    facts = report_screen.facts(summary, analysis.mission)
    _table(body, "Summary", (), (("", row) for row in facts))
    _pictures(body, analysis)
    if photos := list(_photos(analysis, summary["targets"])):
        _add(body, "h2", "Photographs")
        gallery = _add(body, "div", kind="photos")
        for caption, jpeg in photos:
            figure = _add(gallery, "figure")
            if jpeg:
                _image(figure, "jpeg", jpeg, caption)
            _add(figure, "figcaption", caption)
    if whole["legs"]:
        headings = [heading.replace("\n", " ") for heading in report_screen.LEG_HEADINGS]
        _table(body, "Legs", headings, (("", report_screen.leg_row(leg)) for leg in whole["legs"]))
    events = (
        (e["level"].lower(), (f"{e['t']:.2f}", e["level"], e["source"], e["text"]))
        for e in whole["timeline"]
    )
    _table(body, "Timeline", ("s", "level", "source", "what happened"), events)
    with os_errors_as(f"{file}: cannot be written"):
        file.write_text(f"<!doctype html>\n{tostring(page, 'unicode', 'html')}\n", "utf-8")


def _head(page: Element, title: str) -> None:
    style = files("paddock_bags").joinpath("web/report.css").read_text("utf-8")
    digest = b64encode(hashlib.sha256(style.encode()).digest()).decode()
    policy = f"default-src 'none'; img-src data:; style-src 'sha256-{digest}'"
    head = SubElement(page, "head")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": policy})
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    _add(head, "title", title)
    SubElement(head, "style").text = style


def _add(parent: Element, tag: str, text: str = "", kind: str = "") -> Element:
    element = SubElement(parent, tag, {"class": kind} if kind else {})
    element.text = printable(text)
    return element


def _image(parent: Element, kind: str, data: bytes, description: str) -> None:
    source = f"data:image/{kind};base64,{b64encode(data).decode()}"
    SubElement(parent, "img", src=source, alt=printable(description))


def _table(
    body: Element, title: str, headings: Sequence[str], rows: Iterable[tuple[str, Sequence[str]]]
) -> None:
    _add(body, "h2", title)
    table = _add(_add(body, "div", kind=f"scrolls {title.lower()}"), "table")
    if headings:
        top = _add(table, "tr")
        for heading in headings:
            _add(top, "th", heading)
    for kind, cells in rows:
        row = _add(table, "tr", kind=kind)
        for cell in cells:
            _add(row, "td", cell)


def _pictures(body: Element, analysis: Analysis) -> None:
    _add(body, "h2", "Map and plots")
    pictures = _add(body, "div", kind="pictures")
    draw_analysis(png := BytesIO(), analysis)
    _image(pictures, "png", png.getvalue(), "The map, with the planned and driven paths")
    if analysis.series and (curves := draw_series(analysis.series, analysis.first_problem_s)):
        _image(pictures, "png", curves, "Speed, ranges and battery over time")


def _photos(analysis: Analysis, targets: list[Report]) -> Iterator[tuple[str, bytes]]:
    """Those in the run's folder. A bag on its own has the annotated frames that it recorded."""
    run, series, room = analysis.recording.run, analysis.series, MAX_PHOTO_BYTES
    if run is None and series:
        yield from ((f"At {t:.1f} s", jpeg) for t, jpeg in series.photos)
        if series.photos_omitted:
            yield f"{series.photos_omitted} more are left out; narrow the time", b""
    for target in targets:
        if run is None or not target["photo"]:
            continue
        caption = f"Obstacle {target['id']}: {target['name'] or '?'} (id {target['symbol']})"
        # The name is the recording's, and must not bring a file from elsewhere into the page.
        photo = run / PHOTOS / printable(Path(target["photo"]).name)[:100]
        if photo.is_symlink() or not photo.is_file():
            yield f"{caption}; its photograph is missing", b""
        elif (room := room - photo.stat().st_size) < 0:
            yield f"{caption}; its photograph is too large for this page", b""
        else:
            yield caption, photo.read_bytes()
