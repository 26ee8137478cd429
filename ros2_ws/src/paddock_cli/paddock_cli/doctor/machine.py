"""Checks the computer: libraries, ROS, the folder of runs, and the ways to tablet and broker."""

import os
import platform
import shutil
import socket
import tempfile
from collections.abc import Iterator, Mapping
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path

from paddock_cli.doctor.device import access_fault
from paddock_cli.doctor.finding import Finding, Verdict, fail, ok, skipped, warn
from paddock_cli.doctor.ros import check_rclpy
from paddock_cli.launch.scope import install_prefix
from paddock_core.errors import InputError
from paddock_core.settings import Settings
from paddock_core.settings.paths import optional_path, runs_path
from paddock_core.settings.split import SplitSettings, peers

_LIBRARIES = ("numpy", "numba", "pyserial", "mcap", "rosbags", "websockets", "foxglove-sdk")
_LOW_BYTES, _FULL_BYTES = 10**9, 50 * 10**6
_CONNECT_S = 3.0
# Above 101 the ports of DDS meet Linux's ephemeral ones, and above 232 there are none.
_SAFE_DOMAINS, _DOMAINS = range(102), range(233)
_PICK_DOMAIN = "Set ROS_DOMAIN_ID to your team's own number, from 1 to 59, on each machine."


def check_versions(_: Settings) -> Iterator[Finding]:
    found = {}
    for name in _LIBRARIES:
        try:
            found[name] = metadata.version(name)
        except metadata.PackageNotFoundError:
            yield fail("versions", f"{name} is not installed", f"Run `pip install {name}`.")
    if found.get("numpy", "").startswith("1."):
        advice = "Use Paddock's environment, or run `pip install --upgrade numpy`."
        yield fail("versions", f"numpy is {found['numpy']}, and Paddock needs 2 or later", advice)
    elif len(found) == len(_LIBRARIES):
        text = ", ".join(f"{name} {found[name]}" for name in _LIBRARIES[:3])
        yield ok("versions", f"Python {platform.python_version()} on {platform.machine()}, {text}")


def check_ros(settings: Settings) -> Iterator[Finding]:
    try:
        prefix = install_prefix("paddock_bringup")
    except InputError:
        prefix = None
    if not find_spec("rclpy"):
        advice = (
            "To drive a car, run Paddock through scripts/run, or set the Pi up by docs/car/pi.md."
        )
        yield warn("ros", "ROS is not installed here, so `paddock launch` cannot run", advice)
    elif not (prefix and find_spec("paddock_interfaces")):
        advice = "Run Paddock through scripts/run, or source the workspace's install/setup.bash."
        yield fail("ros", "ROS is here, but Paddock's workspace is not built or sourced", advice)
    else:
        middleware = os.environ.get("RMW_IMPLEMENTATION") or "the default middleware"
        yield ok("ros", f"the workspace is in {prefix}, with {middleware}")
    yield (domain := judge_domain(os.environ, settings.split))
    if domain.verdict is Verdict.FAIL:
        yield from skipped(("rclpy",), "the check of the domain failed")
    else:
        yield from check_rclpy()


def judge_domain(environment: Mapping[str, str], split: SplitSettings) -> Finding:
    text = environment.get("ROS_DOMAIN_ID") or "0"
    if not (text.isascii() and text.isdigit() and len(text) < 9 and int(text) in _DOMAINS):
        return fail("domain", f"ROS_DOMAIN_ID is {text!r}, not from 0 to 232", _PICK_DOMAIN)
    domain = int(text)
    if domain not in _SAFE_DOMAINS:
        return warn("domain", f"the ports of domain {domain} may be taken by others", _PICK_DOMAIN)
    try:
        peers(split)
    except InputError as error:
        return fail("domain", str(error), "Correct split.laptop.")
    heard = f"and {split.laptop}" if split.laptop else "only"
    return ok("domain", f"{domain}; the nodes hear this machine {heard}")


def check_runs(settings: Settings) -> Iterator[Finding]:
    folder = runs_path(settings).resolve()
    # The recorder makes the folder, and a check should leave nothing behind.
    present = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    try:
        tempfile.TemporaryFile(dir=present).close()
    except OSError as error:
        advice = "Set recorder.runs_dir to a folder that you can write in."
        yield fail("runs", f"cannot record in {folder}: {error.strerror}", advice)
    else:
        yield judge_space(folder, shutil.disk_usage(present).free)


def judge_space(folder: Path, free_bytes: int) -> Finding:
    advice = "Remove old runs with `bag clean`, or set recorder.runs_dir."
    if free_bytes >= _LOW_BYTES:
        return ok("runs", f"{folder}, with {free_bytes / 1e9:.1f} GB free")
    text = f"the disk of {folder} has only {free_bytes / 1e6:.0f} MB free"
    return (fail if free_bytes < _FULL_BYTES else warn)("runs", text, advice)


def check_tablet(settings: Settings) -> Iterator[Finding]:
    from paddock_tablet.page_server import address, listen

    tablet = settings.tablet
    absent = warn(
        "tablet",
        f"{tablet.port} does not exist, as is usual until a tablet connects by Bluetooth",
        "For Bluetooth, set the listener up by docs/car/pi.md. For Wi-Fi, set tablet.page_host to "
        "0.0.0.0.",
    )
    # It is not opened: closing it again could hang the tablet up.
    fault = access_fault("tablet", tablet.port, absent)
    page, on_network = None, False
    if tablet.page:
        try:
            with listen(tablet) as listener:
                on_network = not listener.getsockname()[0].startswith("127.")
                reach = "" if on_network else ", for this machine only"
                page = ok("page", f"a launch will serve it at {address(listener)}{reach}")
        except InputError as error:
            page = fail("page", str(error), "Correct tablet.page_host or tablet.page_port.")
    if fault is absent and on_network:
        fault = ok("tablet", f"by Wi-Fi; no tablet is on {tablet.port}")
    yield fault or ok("tablet", f"{tablet.port} is there")
    if page:
        yield page


def check_broker(settings: Settings) -> Iterator[Finding]:
    from paddock_fleet_protocol.link import Broker

    fleet = settings.fleet
    if not fleet.broker:
        yield from skipped(("broker",), "fleet.broker is empty")
        return
    try:
        ca_file = optional_path("fleet.ca_file", fleet.ca_file)
        broker = Broker.from_url(fleet.broker, ca_file)
        with socket.create_connection((broker.host, broker.port), _CONNECT_S) as connection:
            if broker.tls:
                broker.tls.wrap_socket(connection, server_hostname=broker.host).close()
    except InputError as error:
        yield fail("broker", str(error), "Correct fleet.broker or fleet.ca_file.")
    except OSError as error:
        advice = "Start the fleet server. Check the network, fleet.broker and fleet.ca_file."
        yield fail("broker", f"cannot connect to {fleet.broker}: {error}", advice)
    else:
        yield ok("broker", f"{fleet.broker} takes connections; the login was not tried")
