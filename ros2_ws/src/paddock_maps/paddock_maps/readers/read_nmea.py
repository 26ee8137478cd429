"""Reads a receiver's log in NMEA 0183: one point for each moment, from GGA, RMC, GNS or GLL."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import time

import pynmea2

from paddock_maps.track import TrackSet

# Loggers put their own times, or a receiver's binary messages, between the sentences.
_SENTENCE = re.compile(rb"\$(?!P)[A-Z]{2}(?:GGA|RMC|GNS|GLL),[-\w., ]{0,200}(?:\*\w{0,2})?")
_ANY_SENTENCE = re.compile(rb"\$[A-Z]{5},[-\w., ]{0,200}\*[0-9A-F]{2}")
# Not valid, dead reckoning, or typed in. `is_valid` of pynmea2 also refuses the navigational
# status V, which u-blox receivers send with every good fix.
_NO_FIX_QUALITIES, _NO_FIX_MODES = (0, 6, 7), "NEM"
_DAY_S = 86_400


@dataclass(slots=True)
class _Epoch:
    """What the sentences with one time of day say."""

    day_s: float | None
    place: tuple[float, float] | None = None
    fixed: bool = True
    kinds: set[str] = field(default_factory=set)


def is_nmea(head: bytes) -> bool:
    return bool(_SENTENCE.search(head) or _ANY_SENTENCE.search(head))


def read_nmea(data: bytes) -> TrackSet:
    track_set = TrackSet()
    track, time_s = track_set.begin(), 0.0
    for epoch in _epochs(data, track_set):
        if epoch.day_s is not None:
            time_s += math.remainder(epoch.day_s - time_s, _DAY_S)
        if epoch.place and epoch.fixed:
            track_set.add(track, *epoch.place, math.nan if epoch.day_s is None else time_s)
        else:
            track_set.add_unfixed(track)
    track_set.leave_out(data.count(b"WPL,"), "waypoint")
    if not track.lats:
        raise track_set.refusal("this NMEA log has no fix in a GGA, RMC, GNS or GLL sentence")
    return track_set


def _epochs(data: bytes, track_set: TrackSet) -> Iterator[_Epoch]:
    # Where the receiver sends checksums, a sentence without one was cut short.
    epoch, summed = None, bool(_ANY_SENTENCE.search(data))
    for found in _SENTENCE.finditer(data):
        try:
            sentence = pynmea2.parse(found[0].decode(), check=summed)
            place = _place(sentence)
        except ValueError:
            track_set.leave_out(1, "sentence", "with a wrong checksum, or cut short")
            continue
        # After a fix from several systems, a GNS with no place or mode counts one's satellites.
        if isinstance(sentence, pynmea2.GNS) and not (sentence.lat or sentence.mode_indicator):
            continue
        day_s, kind = _day_s(sentence.timestamp), sentence.talker + sentence.sentence_type
        # A receiver that is quicker than its clock's last digit gives one time to several fixes.
        if epoch is None or day_s != epoch.day_s or kind in epoch.kinds:
            if epoch:
                yield epoch
            epoch = _Epoch(day_s)
        epoch.kinds.add(kind)
        epoch.place, epoch.fixed = epoch.place or place, epoch.fixed and place is not None
    if epoch:
        yield epoch


def _place(sentence: pynmea2.TalkerSentence) -> tuple[float, float] | None:
    """None without a fix. pynmea2 gives 0° for a missing hemisphere, so that is checked here."""
    if isinstance(sentence, pynmea2.GGA):
        fixed = int(sentence.gps_qual or 0) not in _NO_FIX_QUALITIES
    elif isinstance(sentence, pynmea2.GNS):
        fixed = bool(sentence.mode_indicator.strip(_NO_FIX_MODES))
    else:
        mode = sentence.mode_indicator if isinstance(sentence, pynmea2.RMC) else sentence.faa_mode
        fixed = sentence.status != "V" and (not mode or mode not in _NO_FIX_MODES)
    if not fixed:
        return None
    sides = sentence.lat_dir in ("N", "S") and sentence.lon_dir in ("E", "W")
    if not (sides and sentence.lat and sentence.lon):
        raise ValueError(sentence)
    return sentence.latitude, sentence.longitude


def _day_s(moment: object) -> float | None:
    if not isinstance(moment, time):
        return None
    return moment.hour * 3600 + moment.minute * 60 + moment.second + moment.microsecond / 1e6
