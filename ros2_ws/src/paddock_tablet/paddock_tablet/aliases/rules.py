"""Reads the rules of `tablet.aliases`: `THEIRS -> OURS` to the car, `THEIRS <- OURS` to the app."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from paddock_core.errors import InputError, naming
from paddock_tablet import commands
from paddock_tablet.aliases.fields import middle_cm
from paddock_tablet.aliases.pattern import Pattern, Template, Values

MAX_RULES = 200
MAX_RULE_LETTERS = 1000
REPORTS = {
    "TARGET": ("id", "symbol", "x", "y", "face"),
    "ROBOT": ("x", "y", "face"),
    "STATUS": ("text",),
    "DONE": (),
}
"""The fields of the lines that can go to an app in its words. A target's place is its block's."""
_RULE = re.compile(r"(.*\S)\s*(->|<-)\s*(\S.*)")
_IGNORE = "IGNORE"


def _add(got: Values) -> str:
    if got.has("face"):
        return f"ADD,{got['id']},{middle_cm(got['x'])},{middle_cm(got['y'])},{got['face']}"
    return f"ADD,{got['id']},({got['x']},{got['y']})"


def _layout(items: list[Values]) -> str:
    return "ALG:" + "".join(
        f"{got['x']},{got['y']},{got['face']},{got['id'] if got.has('id') else number};"
        for number, got in enumerate(items, 1)
    )


def _filled(line: str) -> Callable[[Values], str]:
    return lambda got: line.format_map(got)


_KEYWORDS: dict[str, tuple[str, Callable[[Values], str]]] = {
    "ADD": ("id x y", _add),
    "SUB": ("id", _filled("SUB,{id}")),
    "FACE": ("id face", _filled("FACE,{id},{face}")),
    **{move: ("distance", _filled(move + ":{distance}")) for move in ("FW", "BW")},
    **{turn: ("angle", _filled(turn + ":{angle}")) for turn in ("TL", "TR", "BL", "BR")},
}
"""What each needs of the pattern, and how its line is made."""


@dataclass(frozen=True, slots=True)
class Incoming:
    pattern: Pattern
    ours: tuple[str, ...]
    """Whole lines, or bare keywords that take the pattern's fields."""

    @property
    def has_fields(self) -> bool:
        return bool(self.pattern.names | self.pattern.item.names)

    @property
    def stops(self) -> bool:
        return any(map(commands.is_stop, self.ours))

    @property
    def prepares_start(self) -> bool:
        return commands.Button.START.value in self.ours[1:]

    def lines(self, found: re.Match[str]) -> list[str]:
        return [self._line(part, found) for part in self.ours]

    def _line(self, part: str, found: re.Match[str]) -> str:
        if part == "ALG":
            return _layout(self.pattern.items(found))
        return _KEYWORDS[part][1](self.pattern.values(found)) if part in _KEYWORDS else part


@dataclass(frozen=True, slots=True)
class Outgoing:
    template: Template
    keyword: str


def read_rules(text: str) -> list[Incoming | Outgoing]:
    rules: list[Incoming | Outgoing] = []
    for number, row in enumerate(map(str.strip, text.splitlines()), 1):
        if row and not row.startswith("#"):
            with naming(f"tablet.aliases, line {number}"):
                if len(rules) == MAX_RULES or len(row) > MAX_RULE_LETTERS:
                    raise InputError(f"the most is {MAX_RULES} rules of {MAX_RULE_LETTERS} letters")
                rules.append(_rule(row))
    return rules


def _rule(row: str) -> Incoming | Outgoing:
    if not (parts := _RULE.fullmatch(row)):
        raise InputError(f"{row!r} is no rule; write `BEGIN -> START` or `FINISH <- DONE`")
    theirs, arrow, ours = parts[1], parts[2], parts[3].upper()
    if re.search(r"\s(->|<-)\s", theirs):
        raise InputError("it has several arrows; give each rule a line, under `aliases: |`")
    if arrow == "<-":
        return _outgoing(Template(theirs[:-1] if theirs.endswith("\\") else f"{theirs}\n"), ours)
    return _incoming(
        Pattern(theirs), () if ours == _IGNORE else (*map(str.strip, ours.split("&&")),)
    )


def _incoming(pattern: Pattern, ours: tuple[str, ...]) -> Incoming:
    if unknown := {"symbol", "text"} & (pattern.names | pattern.item.names):
        raise InputError(f"{{{min(unknown)}}} is for lines to the app; use {{any}}")
    for part in ours:
        if part == "ALG":
            _need("x y face", pattern.item.names, "ALG needs, between {each} and {end},")
        elif part in _KEYWORDS:
            _need(_KEYWORDS[part][0], pattern.names, f"{part} needs")
        elif "{" in part:
            raise InputError("on the right give only the keyword, such as ADD: it takes the fields")
        else:
            commands.parse(part)
    return Incoming(pattern, ours)


def _need(names: str, given: set[str], who: str) -> None:
    if missing := [name for name in names.split() if name not in given]:
        raise InputError(f"{who} the field {{{missing[0]}}}")


def _outgoing(template: Template, keyword: str) -> Outgoing:
    if keyword not in REPORTS:
        raise InputError(f"{keyword!r} cannot go to an app; {', '.join(REPORTS)} can")
    if unknown := template.names - {*REPORTS[keyword]}:
        has = ", ".join(REPORTS[keyword]) or "none"
        raise InputError(f"{keyword} has no field {{{min(unknown)}}}; it has {has}")
    return Outgoing(template, keyword)
