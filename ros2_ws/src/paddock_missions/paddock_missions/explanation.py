"""What a mission may add to the account and the picture of a recorded run."""

from collections.abc import Callable, Collection, Mapping
from pathlib import Path
from typing import Any, Protocol

from paddock_ros.channels import Topic


class Explanation(Protocol):
    @property
    def watched(self) -> Collection[Topic[Any]]: ...

    def hear(self, heard: Any) -> None: ...

    def summary(self) -> Mapping[str, object] | None: ...


Figure = Callable[[Path, Any], None]
