"""Gathers the workspace's Python packages into one wheel, which needs no ROS."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup

COMMANDS = ("paddock", "bag", "bag-debug")
FOLDERS = {
    folder.name: folder
    for folder in Path("ros2_ws/src").iterdir()
    if (folder / folder.name).is_dir()
}


def entry_points():
    """The plug-ins of every package, and those of its programs that are no ROS node."""
    groups = {}
    for folder in FOLDERS.values():
        config = ConfigParser()
        config.read(folder / "setup.cfg")
        if config.has_section("options.entry_points"):
            for group, lines in config["options.entry_points"].items():
                groups.setdefault(group, []).extend(lines.strip().splitlines())
    groups["console_scripts"] = [
        line for line in groups["console_scripts"] if line.split()[0] in COMMANDS
    ]
    return groups


setup(
    packages=[
        package
        for name, folder in sorted(FOLDERS.items())
        for package in find_packages(folder, include=[f"{name}*"])
    ],
    package_dir={name: str(folder / name) for name, folder in FOLDERS.items()},
    package_data={name: ["**/*"] for name in FOLDERS},
    exclude_package_data={"": ["*.pyc", "*.nbi", "*.nbc", "*.so"]},
    include_package_data=False,
    entry_points=entry_points(),
    cffi_modules=["firmware/host/build_ffi.py:ffibuilder"],
)
