"""A map that has been checked, and is fit for the vehicle to carry."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

from paddock_core.errors import InputError, naming
from paddock_core.site.site_map import SiteMap
from paddock_core.site.site_map_file import parse_site_map, read_map_file


@dataclass(frozen=True, slots=True)
class CarriedMap:
    sha256: str
    site: SiteMap = field(repr=False, compare=False)
    text: str = field(repr=False)


def check_map(data: bytes, sha256: str | None = None) -> CarriedMap:
    """The map, or an InputError. A large one takes seconds, which no stop may wait for."""
    digest = hashlib.sha256(data).hexdigest()
    if sha256 is not None and digest != sha256.lower():
        raise InputError(f"its SHA-256 is {digest}, not {sha256}")
    site = parse_site_map(data)
    try:
        return CarriedMap(digest, site, data.decode("utf-8-sig"))
    except UnicodeDecodeError as error:
        raise InputError(f"byte {error.start} is not UTF-8") from error


def load_map(path: Path) -> CarriedMap:
    with naming(path):
        return check_map(read_map_file(path))
