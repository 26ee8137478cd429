"""Gathers the workspace's Python packages into one wheel, which needs no ROS."""

from pathlib import Path

from setuptools import find_packages, setup

FOLDERS = {
    folder.name: folder
    for folder in Path("ros2_ws/src").iterdir()
    if (folder / folder.name).is_dir()
}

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
    cffi_modules=["firmware/host/build_ffi.py:ffibuilder"],
)
