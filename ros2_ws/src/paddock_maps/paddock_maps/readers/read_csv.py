"""Reads a table of positions, as loggers and spreadsheets write it."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from paddock_core.errors import InputError
from paddock_core.site.site_map_file import OPEN_SEA_DEG
from paddock_maps.readers.csv_columns import Columns, columns_of
from paddock_maps.readers.csv_degrees import (
    SIDE_WORDS,
    Axis,
    find_hemisphere_columns,
    spelled_degrees,
)
from paddock_maps.readers.csv_words import words_of
from paddock_maps.track import MAX_TRACK_POINTS, TOO_MANY_POINTS, Track, TrackSet, moment_s

MAX_ROW_CHARACTERS = 200_000
_SEPARATORS = ("\t", ";", ",", "|", " ")
_HEAD_ROWS, _MOST_COLUMNS = 200, 2000
_DIGIT = re.compile(r"\d")
_SUMMARY = re.compile(r"(grand )?(total|sum|summe|average|mean|min|max)\W*$", re.IGNORECASE)
# Degrees that place a vehicle have decimals, which sets them apart from counts and most measures.
_FINE = re.compile(r"\s*[-+]?\d{1,3}[.,]\d{4,}\s*")
_NAME_THEM = "put a row above them that names the columns, such as lat,lon"


@dataclass(frozen=True, slots=True)
class Layout:
    separator: str
    columns: Columns
    heading: list[str]  # empty if there is none
    first_line: int
    first_rows: list[list[str]]  # from that line on
    title: str = ""  # all that stands above the heading


def read_csv(data: bytes, layout: Layout) -> TrackSet:
    if max(data.count(b"\n"), data.count(b"\r")) > 3 * MAX_TRACK_POINTS:
        raise InputError(TOO_MANY_POINTS)
    table = _Table(layout)
    for line, row in _rows(data, layout.separator):
        if line >= layout.first_line:
            try:
                table.take(row)
            except InputError as error:
                raise InputError(f"line {line}: {error}") from error
    return table.finish()


def named_layout(head: bytes) -> Layout | None:
    """From the beginning of a file, if a row there names the latitude and the longitude."""
    for separator in _SEPARATORS:
        # A title may speak of latitude and longitude too. The headings are the nearest to the data.
        rows, found = list(islice(_rows(head, separator), _HEAD_ROWS)), None
        for at, (line, row) in enumerate(rows):
            if found and _has_position(row, found.columns):
                return found
            if columns := columns_of(row[:_MOST_COLUMNS]):
                title = " ".join(cell[:100] for _, above in rows[:at] for cell in above[:20])
                below = [r for _, r in rows[at + 1 :]]
                found = Layout(separator, columns, row, line + 1, below, title)
        if found and separator != " ":
            return found
    return None


def unnamed_layout(head: bytes) -> Layout | None:
    for separator in _SEPARATORS:
        rows = list(islice(_rows(head, separator), _HEAD_ROWS))
        if unnamed := _unnamed(rows):
            columns, first = unnamed
            return Layout(separator, columns, [], first, [r for line, r in rows if line >= first])
    return None


def _rows(data: bytes, separator: str) -> Iterator[tuple[int, list[str]]]:
    """Those that are not empty, with their line numbers."""
    # Only digits and headings count, so a title or a remark in another encoding does no harm.
    text = io.TextIOWrapper(io.BytesIO(data), "utf-8", "replace", newline="")
    room = MAX_ROW_CHARACTERS

    def lines() -> Iterator[str]:
        nonlocal room
        while line := text.readline(room + 1):
            if (room := room - len(line)) < 0:
                raise csv.Error(f"the row has over {MAX_ROW_CHARACTERS:,} characters")
            yield line

    rows, last_line = csv.reader(lines(), delimiter=separator, skipinitialspace=True), 0
    try:
        for row in rows:
            room, last_line = MAX_ROW_CHARACTERS, rows.line_num
            if any(row) and any(map(str.strip, row)):
                yield last_line, row
    except csv.Error as error:
        advice = "is a line break or a quotation mark missing?"
        raise InputError(f"line {last_line + 1}: {error}; {advice}") from error


def _has_position(row: list[str], columns: Columns) -> bool:
    try:
        return all(math.isfinite(spelled_degrees(row[at])[0]) for at in (columns.lat, columns.lon))
    except (ValueError, IndexError):
        return False


def _unnamed(rows: list[tuple[int, list[str]]]) -> tuple[Columns, int] | None:
    """Without names, only a value beyond ±90° says which column is the longitude."""
    fine = [[at for at, cell in enumerate(row) if _FINE.fullmatch(cell)] for _, row in rows]
    usual = max(fine, key=lambda each: (len(each) > 1, fine.count(each)), default=[])
    if len(usual) < 2:
        return None
    sample = rows[fine.index(usual)][1]
    beyond = [at for at in usual if abs(spelled_degrees(sample[at])[0]) > 90]
    if len(usual) > 2 or len(beyond) != 1:
        places = " and ".join(str(at + 1) for at in usual[:4])
        raise InputError(
            f"latitude and longitude cannot be told apart in columns {places}; {_NAME_THEM}"
        )
    columns = Columns(lat=sum(usual) - beyond[0], lon=beyond[0])
    return columns, next(line for line, row in rows if _has_position(row, columns))


class _Table:
    def __init__(self, layout: Layout) -> None:
        columns, rows = layout.columns, layout.first_rows
        self._title = layout.title
        self._columns, self._heading = columns, layout.heading
        self._track_set = TrackSet()
        self._tracks: dict[str, Track] = {}
        placed = [row[:_MOST_COLUMNS] for row in rows if _has_position(row, columns)]
        self._lat = Axis("latitude", "NS", columns.lat, _heading_of(layout, columns.lat))
        self._lon = Axis("longitude", "EW", columns.lon, _heading_of(layout, columns.lon))
        find_hemisphere_columns(self._lat, self._lon, self._heading, placed)

    def take(self, row: list[str]) -> None:
        track_set, columns, width = self._track_set, self._columns, len(self._heading)
        if row == self._heading:
            return
        cells = _cell(row, columns.lat), _cell(row, columns.lon)
        if _SUMMARY.match(row[0]) or not (_DIGIT.search(cells[0]) and _DIGIT.search(cells[1])):
            track_set.leave_out(1, "row", "without a position")
            return
        if width and len(row) > width and any(row[width:]) and cells[0].lstrip("-").isdigit():
            raise InputError(
                f"it has {len(row)} cells under {width} headings; with decimal commas, "
                "separate the columns with semicolons"
            )
        name = _cell(row, columns.track)
        if name not in self._tracks:
            self._tracks[name] = track_set.begin("" if name.isdigit() else name)
        if columns.fix is not None and _cell(row, columns.fix).lower() in columns.no_fix:
            track_set.add_unfixed(self._tracks[name])
            return
        time_s = math.nan if columns.time is None else moment_s(_cell(row, columns.time))
        track_set.add(self._tracks[name], self._lat.degrees(row), self._lon.degrees(row), time_s)

    def finish(self) -> TrackSet:
        track_set, columns = self._track_set, self._columns
        if (first := next((track for track in track_set.tracks if track.lats), None)) is None:
            raise track_set.refusal("no row under the headings has a position")
        if columns.on_axes:
            if max(abs(first.lats[0]), abs(first.lons[0])) < OPEN_SEA_DEG:
                raise InputError(
                    "its x and y look like metres; a track needs latitude and longitude"
                )
            track_set.notes.append("Took x for the longitude and y for the latitude.")
        if not self._heading:
            track_set.notes.append(
                f"Took column {columns.lon + 1} for the longitude: it is beyond 90°."
            )
        track_set.notes += filter(None, (self._lat.note(), self._lon.note()))
        for axis, degrees in (self._lat, first.lats[0]), (self._lon, first.lons[0]):
            track_set.notes += filter(None, [axis.note_on_title(self._title, degrees)])
        return track_set


def _heading_of(layout: Layout, at: int) -> str:
    """With the row of units under it, if only that can say the hemisphere: `deg S`."""
    heading, below = _cell(layout.heading, at), _cell(next(iter(layout.first_rows), []), at)
    if SIDE_WORDS & {*words_of(heading)} or _DIGIT.search(below):
        return heading
    return f"{heading} {below}".strip()


def _cell(row: list[str], at: int | None) -> str:
    return row[at].strip() if at is not None and at < len(row) else ""
