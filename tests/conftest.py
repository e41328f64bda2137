import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def reference():
    """The folder of outside results."""
    folder = os.environ.get("GRIDPLAN_REFERENCE_DIR")
    if not folder:
        pytest.skip("GRIDPLAN_REFERENCE_DIR does not name the folder of outside results")
    return Path(folder)
