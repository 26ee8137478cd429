from pathlib import Path

from setuptools import find_packages, setup

NAME = "paddock_sim"
FIRMWARE = Path(__file__).resolve().parents[3] / "firmware"

setup(
    name=NAME,
    version="0.1.0",
    packages=find_packages(include=[f"{NAME}*"]),
    package_data={NAME: ["py.typed", "*.pyi"]},
    data_files=[
        ("share/ament_index/resource_index/packages", [f"resource/{NAME}"]),
        (f"share/{NAME}", ["package.xml"]),
    ],
    cffi_modules=[f"{FIRMWARE}/host/build_ffi.py:ffibuilder"],
)
