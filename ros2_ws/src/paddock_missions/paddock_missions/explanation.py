"""What a mission may add to `bag-debug`'s account of a recorded run, and to its picture."""

from collections.abc import Callable, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeVar

from paddock_core.mission import Outcome
from paddock_core.settings import Settings
from paddock_core.signals import Level
from paddock_ros.channels import Topic

if TYPE_CHECKING:
    from matplotlib.axes import Axes

T = TypeVar("T")
Description = tuple[Level, str, str]
"""A line of the timeline: its level, its source and its text."""
Descriptions = Mapping[Topic[Any], Callable[[Any], Description]]
Figure = Callable[["Axes", Any, Settings], None]
"""Draws the scene from a mission's explanation, in metres. The driven path is added to it."""


class Listener:
    """Follows some topics of a recording, which is read once for all listeners."""

    @cached_property
    def handlers(self) -> list[tuple[Topic[Any], Callable[[float, Any], None], bool | None]]:
        return []

    def listen(
        self, topic: Topic[T], handler: Callable[[float, T], None], inherited: bool | None = None
    ) -> None:
        """`handler` gets the seconds into the recording, and the value.

        A message that was latched before the recording began is `inherited`. False leaves those
        out, and True takes only those.
        """
        self.handlers.append((topic, handler, inherited))


class Explanation(Listener):
    """As it is, it adds nothing. Most missions only `listen`, and give a `summary`."""

    events: ClassVar[Descriptions] = {}
    """Each message of these topics is a line of the timeline."""
    states: ClassVar[Descriptions] = {}
    """These are repeated, and make a line only when their words change."""

    def summary(self) -> dict[str, Any]:
        """Plain values, for `bag-debug --json`."""
        return {}

    def facts(self, summary: Mapping[str, Any]) -> list[tuple[str, str]]:
        """Labelled lines for the screen and the page, from the whole summary as it is in JSON."""
        return [("mission" if k == "name" else k, str(v)) for k, v in summary["mission"].items()]

    def title(self, outcome: str) -> str:
        """For the picture."""
        return outcome

    def shortfall(self) -> tuple[float, str] | None:
        """When a run that was completed first left something undone, and what."""
        return None

    def ending(self) -> tuple[float, Outcome, str] | None:
        """When, how and why it ended, if it does not say so on `/mission/result`."""
        return None

    def recognised(self) -> bool:
        """Whether the recording is of this mission. Paddock's own are known by their topics."""
        return True
