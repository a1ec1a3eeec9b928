import json
import shlex

import pytest


@pytest.fixture
def outside(tmp_path):
    """A folder for what checks and hooks leave as proof, since they run in a room."""
    (tmp_path / "outside").mkdir()
    return tmp_path / "outside"


@pytest.fixture
def meanwhile(repo, outside):
    """The config of a check during which the user runs a command in their checkout, once T1's work is there."""

    def config(command):
        once = f"test -f t1.txt && mkdir {outside}/once || exit 0"
        return f"checks: [{json.dumps(f'{once}; cd {shlex.quote(str(repo.path))} && {command}')}]"

    return config
