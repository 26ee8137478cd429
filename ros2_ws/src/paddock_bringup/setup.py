from pathlib import Path

from setuptools import find_packages, setup

NAME = "paddock_bringup"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={NAME: ["py.typed", "config/*"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
        (f"share/{NAME}/launch", [*map(str, Path("launch").glob("*.yaml"))]),
        (f"share/{NAME}/config", [*map(str, Path(NAME, "config").glob("*"))]),
    ],
)
