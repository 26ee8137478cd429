"""Translates between an app's lines and ours."""

import re
from dataclasses import dataclass

from paddock_core.arena.layout import Arena
from paddock_core.settings import Settings
from paddock_tablet import commands
from paddock_tablet.aliases.json_lines import from_json
from paddock_tablet.aliases.rules import REPORTS, Incoming, Outgoing, read_rules

# So `CLEAR` is found in front of another message, but `fr` is never taken for `f` and `r`.
_DISTINCT_LETTERS = 4
_LONGEST_STOP = 200
_BETWEEN_OBJECTS = re.compile(r"(?<=\})\s*(?=\{)")
_Found = tuple[Incoming, re.Match[str]]


@dataclass(frozen=True, slots=True)
class Translation:
    lines: tuple[str, ...]
    """Each is taken only if those before it were."""
    may_grow: bool
    """Whether more of a number or a list could be on its way."""
    prepares_start: bool = False
    """In a run, its RESET would let the START through, with the car far from its start."""


class Translator:
    def __init__(self, settings: Settings, aliases: str = "") -> None:
        rules = read_rules(aliases)
        self._settings = settings
        self._incoming = [rule for rule in rules if isinstance(rule, Incoming)]
        self._distinct = [r for r in self._incoming if r.pattern.fixed_letters >= _DISTINCT_LETTERS]
        self._stops = [rule.pattern.regex for rule in self._distinct if rule.stops]
        self._outgoing = [rule for rule in rules if isinstance(rule, Outgoing)]

    @property
    def translates_reports(self) -> bool:
        return bool(self._outgoing)

    def to_ours(self, line: str) -> Translation:
        """A line that no rule fits stays as it is. No rule can hide a stop."""
        if commands.is_stop(line):
            return Translation((line,), may_grow=False)
        messages = [(text, self._matches(text)) for text in _BETWEEN_OBJECTS.split(line.strip())]
        rules = [rule for _, found in messages for rule, _ in found]
        unknown = (text for text, found in messages if not found)
        if any(rule.stops for rule in rules) or any(map(self._ends_in_stop, unknown)):
            return Translation((commands.Button.STOP.value,), may_grow=False)
        lines, may_grow = list[str](), True
        for message, found in messages:
            if found:
                lines += [ours for rule, match in found for ours in rule.lines(match)]
                may_grow = found[-1][0].has_fields
            elif message.startswith("{"):
                lines.append(from_json(message, self._settings))
                may_grow = False
            else:
                return Translation((line,), may_grow=True)
        return Translation((*lines,), may_grow, any(rule.prepares_start for rule in rules))

    def to_theirs(self, line: str, arena: Arena) -> list[str]:
        """With their endings. What no rule names is not sent, as apps would misread it."""
        keyword, *values = line.split(",")
        if keyword == "TARGET":
            blocks = (block for block in arena.obstacles if str(block.id) == values[0])
            values += [str(value) for b in blocks for value in (b.x, b.y, b.face.value)]
        known = dict(zip(REPORTS.get(keyword, ()), values, strict=False))
        return [
            rule.template.fill(known)
            for rule in self._outgoing
            if rule.keyword == keyword and rule.template.names <= known.keys()
        ]

    def _ends_in_stop(self, text: str) -> bool:
        """It may have arrived joined to a message that no rule knows."""
        end = text[-_LONGEST_STOP:]
        return any(found.end() == len(end) for stop in self._stops for found in stop.finditer(end))

    def _matches(self, text: str) -> list[_Found]:
        """An app that ends no line may have several messages arrive as one."""
        for rule in self._incoming:
            if whole := rule.pattern.regex.fullmatch(text):
                return [(rule, whole)]
        found, at = list[_Found](), 0
        while at < len(text):
            fits = [
                (r, match) for r in self._distinct if (match := r.pattern.regex.match(text, at))
            ]
            if not fits:
                return []
            found.append(max(fits, key=lambda fit: fit[1].end()))
            at = found[-1][1].end()
        return found
