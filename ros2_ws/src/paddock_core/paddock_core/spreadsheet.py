"""Keeps users' text from being taken for a formula in a CSV file."""

import re

# Where the list separator is no comma, a cell also starts after a semicolon, a tab or a line break.
_FORMULA = re.compile(r"""(?:^|(?<=[;\t\r\n]))(?=[ "]*[-=+@\uff0b\uff0d\uff1d\uff20])""")
_OPENS_FORMULA = frozenset(' "-=+@\uff0b\uff0d\uff1d\uff20')
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def as_text(cell: str | None) -> str:
    """An apostrophe goes before whatever could start a formula."""
    if not cell:
        return ""
    # Nearly every cell is harmless, and this shows it in a small part of the patterns' time.
    if cell.isprintable() and ";" not in cell and cell[0] not in _OPENS_FORMULA:
        return cell
    return _FORMULA.sub("'", _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", cell))
