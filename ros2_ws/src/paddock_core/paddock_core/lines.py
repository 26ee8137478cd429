"""Cuts a stream of bytes into lines of a capped length, and keeps a text to one line."""


def printable(text: str) -> str:
    """The text with a space for anything that a reader could take for the end of a line."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else " " for letter in text)


class LineSplitter:
    def __init__(self, max_bytes: int) -> None:
        self._max_bytes = max_bytes
        self._pending = b""
        self._skipping = False

    @property
    def pending(self) -> bytes:
        """The start of a line that has not ended yet."""
        return b"" if self._skipping else self._pending

    def feed(self, data: bytes) -> list[str | None]:
        """The lines that `data` completes, without their endings. None is one that is too long."""
        if not data:
            return []
        *whole, self._pending = (self._pending + data).split(b"\n")
        if self._skipping and whole:
            del whole[0]
            self._skipping = False
        lines = [self._text(line.removesuffix(b"\r")) for line in whole]
        if len(self._pending.removesuffix(b"\r")) > self._max_bytes:
            if not self._skipping:
                lines.append(None)
            self._pending, self._skipping = b"", True
        return lines

    def _text(self, line: bytes) -> str | None:
        return line.decode("utf-8-sig", "replace") if len(line) <= self._max_bytes else None
