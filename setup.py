"""Gathers the workspace's Python packages into one wheel, which needs no ROS."""

from configparser import ConfigParser
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_ext import build_ext

COMMANDS = ("paddock", "bag", "bag-debug")
FOLDERS = {
    folder.name: folder
    for folder in Path("ros2_ws/src").iterdir()
    if (folder / folder.name).is_dir()
}
# paddock_ros has symbolic links to these, which a checkout on Windows turns into small files.
DEFINITIONS = {
    f"paddock_ros.definitions.{kind}": f"ros2_ws/src/paddock_interfaces/{kind}"
    for kind in ("msg", "srv", "action")
}


class BuildIfPossible(build_ext):
    """Only the simulator needs a C compiler, and `paddock` says so when it is asked for."""

    def build_extensions(self):
        for extension in self.extensions:
            extension.optional = True
        super().build_extensions()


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
    ]
    + list(DEFINITIONS),
    package_dir={name: (path / name).as_posix() for name, path in FOLDERS.items()} | DEFINITIONS,
    package_data={name: ["**/*"] for name in (*FOLDERS, *DEFINITIONS)},
    exclude_package_data={
        "": ["*.pyc", "*.nbi", "*.nbc", "*.so", "*.pyd"],
        "paddock_ros": ["definitions/*"],
    },
    include_package_data=False,
    entry_points=entry_points(),
    cffi_modules=["firmware/host/build_ffi.py:ffibuilder"],
    cmdclass={"build_ext": BuildIfPossible},
)
