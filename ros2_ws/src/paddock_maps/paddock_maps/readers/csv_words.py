"""The words of a CSV file's headings and cells, whatever their letter case and accents."""

import re
import unicodedata

_WORD = re.compile(r"[^\W\d_º]+")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z](?:[a-z]|$))")


def names(text: str) -> frozenset[str]:
    return frozenset(_plain(text).split())


def words_of(cell: str) -> list[str]:
    text = unicodedata.normalize("NFC", cell[:100])
    return [_plain(word) for word in _WORD.findall(_CAMEL.sub(" ", text))]


def _plain(text: str) -> str:
    parts = unicodedata.normalize("NFKD", text.casefold())
    return "".join(part for part in parts if not unicodedata.combining(part))
