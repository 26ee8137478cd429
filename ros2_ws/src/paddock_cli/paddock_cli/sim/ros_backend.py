"""The `ros` and `gazebo` backends: the real launch file, with the scripted tablet on a pty."""

import os
import re
import select
import shutil
import socket
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from paddock_bags.run_folder import RUN_INFO
from paddock_cli.launch.launch_file import find_launch_file, read_launch_file
from paddock_cli.launch.nodes import Nodes
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.change import changed
from paddock_core.settings.paths import runs_path
from paddock_core.settings.robot_yaml import dump_settings
from paddock_missions.spec import Node, load_spec
from paddock_sim.fast import COAST_S
from paddock_sim.gazebo.clock_file import ClockFile
from paddock_sim.gazebo.server import install
from paddock_sim.pty_link import PtyLink
from paddock_sim.tablet.script import ScriptedTablet
from paddock_sim.vehicle.faults import tablet_is_away

NODE_LOG = "nodes.log"
# Above what teams commonly pick, and with ports below Linux's ephemeral range.
_DOMAINS = range(60, 101)
_POLL_S = 0.05
_LIVE_VIEW = re.compile(r"\[foxglove\]: (.*)\n")


def run_on_ros(
    settings: Settings,
    tablet: ScriptedTablet,
    say: Callable[[str], None],
    gazebo: bool = False,
    beside_others: bool = False,
) -> Path:
    """Run until the tablet is finished, and return the run's folder."""
    file = find_launch_file("gazebo" if gazebo else "sim")
    if gazebo:
        install(settings.sim.gui)
    runs_dir = runs_path(settings).resolve()
    earlier = set(runs_dir.glob(f"*/{RUN_INFO}"))
    with ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="paddock-")))
        domain = stack.enter_context(_own_domain())
        link = stack.enter_context(PtyLink(scratch / "tablet"))
        log = scratch / NODE_LOG
        isolation = {"ROS_DOMAIN_ID": str(domain), "ROS_AUTOMATIC_DISCOVERY_RANGE": "LOCALHOST"}
        if beside_others:
            isolation["GZ_PARTITION"] = scratch.name  # the user's own would be that of them all
        arguments, clock = _arguments(settings, scratch, link), time.monotonic
        if gazebo:
            arguments["gui"], clock = str(settings.sim.gui), ClockFile(scratch / "uart").read
        commands = [
            replace(node, environment={**node.environment, **isolation})
            for node in read_launch_file(file, arguments)
        ]
        say(f"starting {len(commands)} nodes on ROS domain {domain}")
        try:
            with log.open("wb") as output, Nodes(commands, output) as nodes:
                _play(tablet, link, nodes, settings, log, say, clock)
        except InputError as error:
            raise InputError(f"{error}: {_last_words(log)}") from error
        finally:
            # The scratch folder is among the launch arguments, so it tells our run from others.
            infos = sorted(set(runs_dir.glob(f"*/{RUN_INFO}")) - earlier)
            ours = [info.parent for info in infos if scratch.name in _text(info)]
            if ours:
                _keep_log(log, ours[0], say)
        if not ours:
            raise InputError(f"nothing was recorded: {tablet.complaint}: {_last_words(log)}")
        return ours[0]


def _keep_log(log: Path, folder: Path, say: Callable[[str], None]) -> None:
    try:
        shutil.copyfile(log, folder / NODE_LOG)
    except OSError as error:
        say(f"{folder / NODE_LOG} is not kept: {error.strerror}")


def _arguments(settings: Settings, scratch: Path, link: PtyLink) -> dict[str, str]:
    config = scratch / "robot.yaml"
    config.write_text(dump_settings(changed(settings, {"tablet.port": str(link.link)})), "utf-8")
    spec = load_spec(settings.sim.task)
    filmed = Node.CAMERA in spec.components and not settings.sim.geometric
    optional = {node.value: str(node in spec.components) for node in (Node.CAMERA, Node.PLANNER)}
    return {
        **(optional if spec.launch == "mission" else {}),
        "car": spec.launch,
        "config": str(config),
        "task": settings.sim.task,
        "arena": settings.sim.arena,
        "seed": str(settings.sim.seed),
        "perception": "camera" if filmed else "geometric",
        "uart": str(scratch / "uart"),
    }


def _play(
    tablet: ScriptedTablet,
    link: PtyLink,
    nodes: Nodes,
    settings: Settings,
    log: Path,
    say: Callable[[str], None],
    clock: Callable[[], float],
) -> None:
    live_view, vital = None, {settings.sim.task, "tablet_bridge"}
    away = False
    if clock is not time.monotonic:
        vital.add("world")  # time ends with it
    while not tablet.finished:
        if not live_view and (live_view := _LIVE_VIEW.search(_text(log))):
            say(live_view[1])
        select.select([] if away else [link], [], [], _POLL_S)
        if answer := tablet.hear(b"" if away else link.read(), clock()):
            link.write(answer)
        if tablet_is_away(settings, tablet.time_s) != away:
            away = not away
            link.close() if away else link.open()
        for death in nodes.deaths():
            say(death)
            # Once it runs, the mission names a dead node itself, unless it cannot reach us.
            if not tablet.running or not vital <= nodes.running.keys():
                tablet.complaint = death
    until_s = clock() + COAST_S
    while clock() < until_s and vital <= nodes.running.keys() and not nodes.deaths():
        time.sleep(_POLL_S)


@contextmanager
def _own_domain() -> Iterator[int]:
    """A lock that any user can take, and that the kernel frees however we end."""
    with socket.socket(socket.AF_UNIX) as lock:
        for domain in _DOMAINS:
            if str(domain) == os.environ.get("ROS_DOMAIN_ID"):
                continue
            try:
                lock.bind(f"\0paddock-ros-domain-{domain}")
            except OSError:
                continue
            yield domain
            return
    raise InputError(f"{len(_DOMAINS)} simulations are running already; wait for one to end")


def _text(file: Path) -> str:
    # Another simulation may remove its unused folder at any moment.
    with suppress(FileNotFoundError):
        return file.read_text("utf-8", "replace")
    return ""


def _last_words(log: Path) -> str:
    lines = _text(log).splitlines() or ["the nodes said nothing"]
    fatal = [line.partition("]: ")[2] for line in lines if line.startswith("[FATAL]")]
    return (fatal or lines)[-1]
