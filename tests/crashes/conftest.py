import sys

import pytest


@pytest.fixture(autouse=True)
def posix():
    if sys.platform == "win32":
        pytest.skip("kills and locks are tested with fork and process groups")
