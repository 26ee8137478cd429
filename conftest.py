"""What every test shares: seeded property tests, and the reference data."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference_data():
    """The folder of other people's arenas and photographs, which is no part of this project."""
    folder = os.environ.get("PADDOCK_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.fail("set PADDOCK_REFERENCE_DATA to the folder that holds arenas/ and photos/")
    return Path(folder).resolve()
