import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_runtest_setup(item):
    if item.get_closest_marker("mirror") and not os.environ.get("SENTLAB_MIRROR"):
        pytest.skip("set SENTLAB_MIRROR to test on the real corpora")


@pytest.fixture(scope="session")
def mirror():
    return Path(os.environ["SENTLAB_MIRROR"])
