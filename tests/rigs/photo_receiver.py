"""The tablet's end of the photograph transfer, as a team's own app would have it."""

import base64
import zlib
from dataclasses import dataclass, field

from paddock_core.lines import LineSplitter
from paddock_tablet.commands import MAX_LINE_BYTES


@dataclass(slots=True)
class _Arriving:
    run: int
    obstacle: int
    symbol: int
    length: int
    chunks: int
    crc: int
    parts: list[bytes] = field(default_factory=list)


class PhotoReceiver:
    """One that is `confirming` greets with `HELLO,2`, and confirms each chunk."""

    def __init__(self, confirming: bool) -> None:
        self.results: dict[int, tuple[int, bytes]] = {}
        """The symbol and the JPEG of each obstacle."""
        self.lines: list[str] = []
        self.arriving: _Arriving | None = None
        self._confirming = confirming
        self._splitter = LineSplitter(MAX_LINE_BYTES)

    def connect(self) -> bytes:
        self._splitter, self.arriving = LineSplitter(MAX_LINE_BYTES), None
        return b"HELLO,2\n" if self._confirming else b""

    def hear(self, data: bytes) -> bytes:
        """Take what the car has sent, and return the answer."""
        lines = [line for line in self._splitter.feed(data) if line]
        self.lines += lines
        return "".join(map(self._on_line, lines)).encode()

    def _on_line(self, line: str) -> str:
        try:
            match line.split(","):
                case ["T1_RESULT", run, obstacle, symbol, length, chunks, crc]:
                    result = int(run), int(obstacle), int(symbol)
                    self.arriving = _Arriving(*result, int(length), int(chunks), int(crc, 16))
                    return self._answer(self.arriving)
                case ["T1_PHOTO", _, _, index, data] if self.arriving:
                    if int(index) != len(self.arriving.parts):
                        return self._end("T1_RESEND")
                    self.arriving.parts.append(base64.b64decode(data, validate=True))
                    return self._answer(self.arriving)
        except ValueError:
            return self._end("T1_RESEND")
        return ""

    def _answer(self, photo: _Arriving) -> str:
        if len(photo.parts) < photo.chunks:
            got = f"T1_GOT,{photo.run},{photo.obstacle},{len(photo.parts)}\n"
            return got if self._confirming else ""
        jpeg = b"".join(photo.parts)
        if (len(jpeg), zlib.crc32(jpeg)) != (photo.length, photo.crc):
            return self._end("T1_RESEND")
        self.results[photo.obstacle] = (photo.symbol, jpeg)
        return self._end("T1_ACK")

    def _end(self, keyword: str) -> str:
        photo, self.arriving = self.arriving, None
        return f"{keyword},{photo.run},{photo.obstacle}\n" if photo else ""
