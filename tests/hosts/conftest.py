"""A test that takes `stage` is run again, alone, with only loopback for a network and a process table of its own.

The hosts fetch updates and send telemetry, and OMO ends processes that it takes for stale. /tmp is private too, since
Codex's sandbox leaves its mount points there when it is killed.
"""

import os
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest
from hosts.stage import STAGES

INSIDE = "SKILLGEN_TEST_ISOLATED" in os.environ
UNSHARE = ["unshare", "--net", "--pid", "--mount", "--fork", "--kill-child", "--mount-proc"]
# The shell stays in the real /tmp while it is covered, and brings along the folders that come before `--`.
SETUP = """set -e
ip link set lo up
here=$PWD; cd /tmp; mount -t tmpfs tmpfs /tmp
while [ "$1" != -- ]; do mkdir -p "/tmp/$1"; mount --no-canonicalize --rbind "./$1" "/tmp/$1"; shift; done
shift; cd "$here"; "$@"
"""


def isolate(*command, needed=()):
    folders = {Path(folder).resolve() for folder in (*needed, Path.cwd(), sys.prefix, os.environ["HOST_TOOLS"])}
    kept = sorted(folder.relative_to("/tmp") for folder in folders if Path("/tmp") in folder.parents)
    return [*UNSHARE, "sh", "-c", SETUP, "-", *kept, "--", *command]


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
        isolate(*command, pyfuncitem.nodeid, needed=[pyfuncitem.config.rootpath, scratch.parent]),
        cwd=pyfuncitem.config.rootpath,
        env=environment | {"HOME": str(scratch), "SKILLGEN_NO_SKIP": "1"},
        capture_output=True,
        text=True,
    )
    if done.returncode:
        pytest.fail(done.stdout + done.stderr, pytrace=False)
    return True
