"""Builds HTML in which each recorded text is an element's text, so that none can become markup."""

import hashlib
from base64 import b64encode
from collections.abc import Iterable, Sequence
from importlib.resources import files
from xml.etree.ElementTree import Element, SubElement

from paddock_bags.terminal import printable


def document(title: str) -> tuple[Element, Element]:
    """A page and its body. Its policy admits only its own style, script and pictures."""
    page, web = Element("html", lang="en"), files("paddock_bags").joinpath("web")
    style, script = (web.joinpath(f).read_text("utf-8") for f in ("report.css", "playback.js"))
    own = f"style-src {_hashed(style)}; script-src {_hashed(script)}"
    policy = f"default-src 'none'; img-src data:; {own}"
    head = SubElement(page, "head")
    SubElement(head, "meta", charset="utf-8")
    SubElement(head, "meta", {"http-equiv": "Content-Security-Policy", "content": policy})
    SubElement(head, "meta", name="viewport", content="width=device-width, initial-scale=1")
    add(head, "title", title)
    SubElement(head, "style").text = style
    SubElement(head, "script", type="module").text = script
    return page, SubElement(page, "body")


def _hashed(text: str) -> str:
    return f"'sha256-{b64encode(hashlib.sha256(text.encode()).digest()).decode()}'"


def add(parent: Element, tag: str, text: str = "", kind: str = "", **attributes: str) -> Element:
    """An attribute is named as in HTML, with `_` for `-`."""
    named = {name.replace("_", "-"): value for name, value in attributes.items()}
    element = SubElement(parent, tag, named | ({"class": kind} if kind else {}))
    element.text = printable(text)
    return element


def image(parent: Element, kind: str, data: bytes, description: str) -> None:
    source = f"data:image/{kind};base64,{b64encode(data).decode()}"
    SubElement(parent, "img", src=source, alt=printable(description))


def table(
    parent: Element, title: str, headings: Sequence[str], rows: Iterable[Sequence[str]]
) -> None:
    add(parent, "h2", title)
    grid = add(add(parent, "div", kind="scrolls"), "table")
    if headings:
        top = add(grid, "tr")
        for heading in headings:
            add(top, "th", heading)
    for cells in rows:
        row = add(grid, "tr")
        for cell in cells:
            add(row, "td", cell)
