"""A test that takes `stage` is run again, alone, with only loopback for a network and a process table of its own.

The hosts fetch updates and send telemetry, and OMO ends processes that it takes for stale.
"""

import os
import shutil
import subprocess
import sys
from functools import cache

import pytest
from hosts.stage import STAGES

INSIDE = "SKILLGEN_TEST_ISOLATED" in os.environ
UNSHARE = ["unshare", "--net", "--pid", "--mount", "--fork", "--kill-child", "--mount-proc"]


def isolate(*command):
    return [*UNSHARE, "sh", "-c", 'ip link set lo up && "$@"', "-", *command]


@cache
def missing():
    """Why the hosts cannot run here, or nothing."""
    if not os.environ.get("HOST_TOOLS"):
        return "needs the hosts from npm, in the folder that HOST_TOOLS names"
    if not all(map(shutil.which, ("unshare", "ip", "rg", "node", "bwrap", "socat"))):
        return "needs Linux with unshare, ip, rg, node, bwrap and socat"
    if subprocess.run(isolate("true"), capture_output=True).returncode:
        return "needs root, for network and PID namespaces"
    return ""


@pytest.fixture
def stage(host, repo, tmp_path, need, monkeypatch):
    """The real host that the test's `host` parameter names. Its environment becomes the test's own."""
    need(not missing(), missing())
    if not INSIDE:
        return None
    stage = STAGES[host](repo.path, tmp_path)
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in stage.environment.items():
        monkeypatch.setenv(name, value)
    return stage


def pytest_pyfunc_call(pyfuncitem):
    if INSIDE or "stage" not in pyfuncitem.fixturenames:
        return None
    scratch = pyfuncitem.funcargs["tmp_path"] / "inside"
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", f"--basetemp={scratch}"]
    environment = {name: os.environ[name] for name in ("PATH", "HOST_TOOLS")} | {"SKILLGEN_TEST_ISOLATED": "1"}
    done = subprocess.run(
        isolate(*command, pyfuncitem.nodeid),
        cwd=pyfuncitem.config.rootpath,
        env=environment | {"HOME": str(scratch), "SKILLGEN_NO_SKIP": "1"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        pytest.fail(done.stdout + done.stderr, pytrace=False)
    return True
