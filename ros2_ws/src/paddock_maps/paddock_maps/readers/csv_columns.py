"""What a CSV file's headings mean."""

from collections.abc import Sequence
from dataclasses import dataclass

from paddock_core.errors import InputError
from paddock_maps.readers.csv_degrees import SIDE_WORDS
from paddock_maps.readers.csv_words import names, words_of

_LATITUDE = names(
    "lat lati latitude latitud latitudine gpslat gpslatitude breite breitengrad breedte "
    "breedtegraad szerokość enlem широта 위도 緯度 纬度 "
    "noorderbreedte zuiderbreedte 북위 남위 北緯 南緯 北纬 南纬"
)
_LONGITUDE = names(
    "lon lng long longi longitude longitud longitudine gpslon gpslng gpslongitude länge laenge "
    "längengrad laengengrad lengte lengtegraad długość boylam долгота 경도 経度 经度 經度 "
    "oosterlengte westerlengte 동경 서경 東経 西経 東經 西經 东经 西经"
)
_TIME = names("time timestamp datetime ts t utc stamp zeit zeitstempel cartms 시간")
_TRACK = names("trackfid trackid trackname trackno cart cartid vehicle vehicleid device deviceid")
# Words that leave a heading's meaning as it is, and words that make it another quantity.
_IDLE = names("gps gnss deg degree degrees grad dd decimal wgs pos position n s e w x y ms utc")
_OTHER = names(
    "err error acc accuracy accel acceleration std sd dev sigma ref dir direction vel speed g "
    "hem hemi hemisphere indicator"
)
# What a column with that heading says when there is no fix. In ROS, a status of 0 is a fix.
_NO_FIX = frozenset(("no fix", "nofix", "no_fix", "void", "v", "-1", "-1.0"))
_FIX = {
    **dict.fromkeys(names("status statusstatus fieldstatusstatus gpsstatus"), _NO_FIX),
    **dict.fromkeys(
        names("fix fixstatus gpsfix fixtype fixquality gpsquality valid"),
        _NO_FIX | {"0", "0.0", "no", "none", "false", "invalid"},
    ),
}


@dataclass(frozen=True, slots=True)
class Columns:
    lat: int
    lon: int
    time: int | None = None
    track: int | None = None
    on_axes: bool = False  # headed x and y, which may as well be metres
    fix: int | None = None
    no_fix: frozenset[str] = frozenset()  # in lower case


def columns_of(row: Sequence[str]) -> Columns | None:
    """None if the row does not name both coordinates."""
    headings = [words_of(cell) for cell in row]
    lats, lons = _matches(headings, _LATITUDE), _matches(headings, _LONGITUDE)
    on_axes = not (lats and lons)
    if on_axes:
        lats, lons = (
            [at for at, words in enumerate(headings) if words in ([axis], ["point", axis])]
            for axis in "yx"
        )
    if not lats or not lons or lats == lons:
        return None
    for what, found in (("latitude", lats), ("longitude", lons)):
        if len(found) > 1:
            both = " and ".join(repr(row[at].strip()[:40]) for at in found[:2])
            raise InputError(f"both {both} may be the {what}; remove or rename one")
    tracks = (at for at, words in enumerate(headings) if "".join(words) in _TRACK)
    times = [at for at, words in enumerate(headings) if "".join(words) in _TIME]
    time = next(iter(times or _matches(headings, _TIME)), None)
    joined = ["".join(words) for words in headings]
    fix = next((at for at, heading in enumerate(joined) if heading in _FIX), None)
    no_fix = frozenset() if fix is None else _FIX[joined[fix]]
    return Columns(lats[0], lons[0], time, next(tracks, None), on_axes, fix, no_fix)


def _matches(headings: list[list[str]], wanted: frozenset[str]) -> list[int]:
    """Those that say nothing more than the name; failing those, all that have it."""
    found = [at for at, words in enumerate(headings) if wanted & {*words} and not _OTHER & {*words}]
    plain = [at for at in found if {*headings[at]} <= wanted | _IDLE] or found
    # Beside `Lat`, `Lat N/S` is its hemisphere.
    return [at for at in plain if len(SIDE_WORDS & {*headings[at]}) < 2] or plain
