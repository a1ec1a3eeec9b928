import os
import shutil
import subprocess
import sysconfig

import pytest
from hypothesis import HealthCheck, settings
from scratch import Repo

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

GIT_CONFIG = """
[user]
name = Test
email = test@example.com
[init]
defaultBranch = main
[core]
fsync = none
[maintenance]
auto = false
"""


def pytest_xdist_auto_num_workers():
    """Many tests wait for an agent or a time limit, and leave their core idle meanwhile."""
    return os.process_cpu_count() + 2


@pytest.fixture(scope="session")
def compiled_templates(tmp_path_factory):
    """The one part of the cache that tests share, since compiling the briefs again is a tenth of a short test."""
    return tmp_path_factory.mktemp("templates")


@pytest.fixture(autouse=True)
def isolated(tmp_path_factory, compiled_templates, monkeypatch):
    """Nothing of the developer's own git, OpenCode or OpenSpec settings reaches a test."""
    home = tmp_path_factory.mktemp("home")
    (home / ".gitconfig").write_text(GIT_CONFIG)
    (home / ".cache/skillgen").mkdir(parents=True)
    (home / ".cache/skillgen/templates").symlink_to(compiled_templates)
    for name in [name for name in os.environ if name.startswith(("GIT_", "XDG_"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(home / ".gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("XDG_CONFIG_HOME", str(home / ".config"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(home / ".cache"))
    monkeypatch.setenv("XDG_DATA_HOME", str(home / ".data"))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(home / "pre-commit"))
    monkeypatch.setenv("OPENSPEC_TELEMETRY", "0")
    monkeypatch.setenv("DO_NOT_TRACK", "1")
    tools = [os.path.join(folder, "node_modules", ".bin") for folder in [os.environ.get("HOST_TOOLS")] if folder]
    monkeypatch.setenv("PATH", os.pathsep.join([sysconfig.get_path("scripts"), *tools, os.environ["PATH"]]))


@pytest.fixture
def repo(tmp_path):
    return Repo.create(tmp_path / "repo")


@pytest.fixture
def need():
    """Skip for want of a tool, except where SKILLGEN_NO_SKIP says that everything is installed."""

    def check(available, reason):
        if not available:
            (pytest.fail if os.environ.get("SKILLGEN_NO_SKIP") else pytest.skip)(reason)

    return check


@pytest.fixture(scope="session")
def older_python():
    """A Python that a user's project may be on, and that skillgen does not run on."""
    names = [f"python3.{minor}" for minor in range(11, 15)]
    programs = [shutil.which(name, path=folder) for name in names for folder in os.get_exec_path()]
    working = (path for path in programs if path and not subprocess.run([path, "-V"], capture_output=True).returncode)
    return next(working, None)


@pytest.fixture
def older_venv(isolated, older_python, need, tmp_path, monkeypatch):
    """A venv of that Python, activated."""
    need(older_python, "needs one of python3.11 to python3.14 on PATH")
    venv = tmp_path / "older-venv"
    subprocess.run([older_python, "-m", "venv", "--without-pip", venv], check=True)
    monkeypatch.setenv("VIRTUAL_ENV", str(venv))
    monkeypatch.setenv("PATH", f"{venv / 'bin'}{os.pathsep}{os.environ['PATH']}")
    return venv


@pytest.fixture
def openspec(isolated, need):
    need(shutil.which("openspec"), "needs the OpenSpec CLI on PATH, or HOST_TOOLS")


@pytest.fixture
def no_openspec(isolated, monkeypatch, tmp_path_factory):
    tools = tmp_path_factory.mktemp("bin")
    for name in ("git", "sh", "grep", "cat", "cp", "mv", "rm"):
        (tools / name).symlink_to(shutil.which(name))
    monkeypatch.setenv("PATH", str(tools))
    return tools
