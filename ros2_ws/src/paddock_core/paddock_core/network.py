"""What Paddock's servers share: telling a local host, and passing a connection's bytes on."""

from asyncio import StreamReader, StreamWriter
from contextlib import closing, suppress
from ipaddress import ip_address

_CHUNK_BYTES = 2**16


def is_loopback(host: str) -> bool:
    """By its name or its address alone."""
    try:
        return ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


async def copy_stream(source: StreamReader, sink: StreamWriter) -> None:
    """Until either end fails or the source ends. The sink is then closed."""
    with closing(sink), suppress(OSError):
        while data := await source.read(_CHUNK_BYTES):
            sink.write(data)
            await sink.drain()
