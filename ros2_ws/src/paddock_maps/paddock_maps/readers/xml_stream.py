"""Hands the elements of an XML file to its format's reader, one at a time and within limits.

No tree is built, and nothing that the file refers to is opened.
"""

from collections.abc import Callable, Mapping, Sequence
from typing import Protocol
from xml.parsers import expat

from paddock_core.errors import InputError
from paddock_maps.track import TrackSet

MAX_XML_DEPTH = 32


class XmlReader(Protocol):
    """`path` names the open elements, without prefixes, from the root's child to this one."""

    def start(self, path: Sequence[str], attributes: Mapping[str, str]) -> None: ...

    def end(self, path: Sequence[str], text: str) -> None: ...

    def finish(self) -> TrackSet: ...


def read_xml(data: bytes, reader_for: Callable[[str], XmlReader]) -> TrackSet:
    """`reader_for` chooses by the name of the root element."""
    parser = expat.ParserCreate()
    path: list[str] = []
    text: list[str] = []
    reader: XmlReader

    def begin(root: str, _: object) -> None:
        nonlocal reader
        reader = reader_for(root.rpartition(":")[2])
        parser.StartElementHandler = start

    def start(tag: str, attributes: dict[str, str]) -> None:
        path.append(tag.rpartition(":")[2])
        if len(path) > MAX_XML_DEPTH:
            raise InputError(f"the XML is nested over {MAX_XML_DEPTH} deep")
        text.clear()
        reader.start(path, attributes)

    def end(_: str) -> None:
        if path:
            reader.end(path, "".join(text))
            path.pop()
            text.clear()

    parser.buffer_text = True
    parser.StartElementHandler, parser.EndElementHandler = begin, end
    parser.CharacterDataHandler = text.append
    parser.EntityDeclHandler = parser.AttlistDeclHandler = _refuse_declaration
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        raise InputError(f"this is not valid XML, or it is cut short: {error}") from error
    except InputError as error:
        if not path:
            raise
        raise InputError(f"line {parser.CurrentLineNumber}: {error}") from error
    except (ValueError, LookupError) as error:
        raise InputError(f"{error}; save the file as UTF-8") from error
    return reader.finish()


def _refuse_declaration(*_: object) -> None:
    """Either lets a few bytes stand for gigabytes, and an entity may name another file."""
    raise InputError("it declares an XML entity or attribute, which a track has no use for")
