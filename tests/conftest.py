import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def shared():
    """The folder of real speech and the reference scorer, which are not part of the project."""
    if "CHMM_SHARED" not in os.environ:
        pytest.skip("CHMM_SHARED is not set")
    return Path(os.environ["CHMM_SHARED"])


@pytest.fixture(scope="session")
def root():
    return Path(__file__).parents[1]
