"""An app's line with `{fields}` in it, which can be matched or filled in."""

import re
from collections.abc import Mapping

from paddock_core.errors import InputError
from paddock_tablet.aliases.fields import Field, field

# A brace before anything but a letter is plain text, as in JSON.
_FIELD = re.compile(r"\{([A-Za-z]+(?:\s[^{}]*)?)\}")
_LIST = re.compile(r"(.*?)\{each\}(.+?)\{end\}(.*)", re.IGNORECASE)
_BETWEEN_ITEMS = r"[\s,;|/_]*?"
_FLAGS = re.IGNORECASE | re.DOTALL | re.ASCII


class Template:
    """Fixed text and fields by turns."""

    def __init__(self, text: str) -> None:
        parts = _FIELD.split(text)
        self.texts = parts[::2]
        self.fields = [field(name.lower(), words) for name, *words in map(str.split, parts[1::2])]
        self.names = {each.name for each in self.fields}

    def fill(self, values: Mapping[str, str]) -> str:
        """A value loses whatever the app could take for the end of a field."""
        marks = {mark for text in self.texts for mark in text if not mark.isalnum()}
        blanks = dict.fromkeys(map(ord, marks | {"\\", '"'}), " ")
        written = [
            " ".join(value.translate(blanks).split()) if each.name == "text" else each.write(value)
            for each in self.fields
            for value in [values[each.name]]
        ]
        return "".join(map("".join, zip(self.texts, [*written, ""], strict=True)))

    def regex(self, rest: str, *, named: bool = True) -> str:
        """`rest` is what a closing `{any}` takes. No choice is tried twice, so no line is slow."""
        parts = [_fixed(self.texts[0])]
        for number, (each, text) in enumerate(zip(self.fields, self.texts[1:], strict=True), 1):
            if each.name != "any":
                group = f"?P<{each.name}>" if named else "?:"
                parts.append(rf"\s*+({group}{each.regex}){_fixed(text)}")
            elif text.strip():
                parts.append(f"(?>.*?{_fixed(text, '')})")
            elif number == len(self.fields):
                parts.append(rest)
            else:
                raise InputError("{any} needs fixed text after it, or the line's end")
        return "".join(parts)


class Values:
    """What a match holds, in our spelling. A value is only checked when it is asked for."""

    def __init__(self, fields: list[Field], found: re.Match[str]) -> None:
        self._fields, self._found = {each.name: each for each in fields}, found

    def __getitem__(self, name: str) -> str:
        return self._fields[name].read(self._found[name])

    def has(self, name: str) -> bool:
        return name in self._fields


class Pattern:
    """Matches in either case, and with or without spaces between the parts."""

    def __init__(self, text: str) -> None:
        listed = _LIST.fullmatch(text)
        if not listed and re.search(r"\{(each|end)\}", text, re.IGNORECASE):
            raise InputError("a list's entry stands between {each} and {end}")
        before, self.item, after = map(Template, listed.groups() if listed else (text, "", ""))
        self._fields = before.fields + after.fields
        self.names = before.names | after.names
        self.fixed_letters = len("".join(before.texts[0].split()))
        for fields in self._fields, self.item.fields:
            names = [each.name for each in fields if each.name != "any"]
            if len(names) > len({*names}):
                raise InputError("a field stands twice; use {any} for the one that does not count")
        if listed and before.fields and not before.texts[-1] and before.fields[-1].name == "any":
            raise InputError("{any} needs fixed text after it, or the line's end")
        word = r"[\w.-]*+"
        items = f"(?:{_BETWEEN_ITEMS}{self.item.regex(word, named=False)})*+"
        middle = f"(?P<items>{items}){_BETWEEN_ITEMS}" if listed else ""
        self.regex = re.compile(rf"{before.regex('.*')}{middle}{after.regex('.*')}\s*+", _FLAGS)
        self._item_regex = re.compile(_BETWEEN_ITEMS + self.item.regex(word), _FLAGS)

    def values(self, found: re.Match[str]) -> Values:
        return Values(self._fields, found)

    def items(self, found: re.Match[str]) -> list[Values]:
        return [Values(self.item.fields, one) for one in self._item_regex.finditer(found["items"])]


def _fixed(text: str, lead: str = r"\s*+") -> str:
    atoms = re.findall(r"\w+|\S", text)
    return lead + r"\s*+".join(map(re.escape, atoms)) if atoms else ""
