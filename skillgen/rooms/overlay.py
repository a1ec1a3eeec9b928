"""An empty venv that sees the user's packages, with their editable installs pointed at the room."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path
from typing import NamedTuple

from skillgen.rooms.disk import remove
from skillgen.rooms.installs import Site
from skillgen.rooms.variables import repoint

SCRIPTS = "Scripts" if os.name == "nt" else "bin"

# The project's interpreter runs this, and may be as old as Python 3.6.
_DESCRIBE = """
import json, os, site, sys, sysconfig
sites = site.getsitepackages() + [site.getusersitepackages()]
scripts = [sysconfig.get_path("scripts")]
if site.ENABLE_USER_SITE and os.name == "posix":
    scripts.append(os.path.join(site.getuserbase(), "bin"))
paths = [path for path in sys.path if path in sites]
is_venv = sys.prefix != sys.base_prefix
print(json.dumps([sys.executable, sys.prefix, is_venv, sysconfig.get_path("stdlib"), scripts, paths]))
"""


class Interpreter(NamedTuple):
    program: str
    prefix: str
    is_venv: bool
    library: str
    scripts: list[str]
    sites: list[str]


def python_in(venv: Path) -> Path:
    return venv / SCRIPTS / ("python.exe" if os.name == "nt" else "python")


def packages_in(venv: Path) -> Path:
    return next(venv.glob("lib/*/site-packages"), venv / "Lib/site-packages")


def ask(command: list[str], folder: Path) -> str:
    """The last line that one of the user's tools prints; empty if it is missing or fails."""
    try:
        done = subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, capture_output=True, timeout=60)
    except OSError, subprocess.TimeoutExpired:
        return ""
    return "" if done.returncode else os.fsdecode(done.stdout).strip().rpartition("\n")[2]


def describe(python: str, folder: Path) -> Interpreter | None:
    """None if it does not run. `folder` matters to version managers, whose shims read it."""
    answer = ask([python, "-Bc", f"import sys; sys.path[:] = filter(None, sys.path){_DESCRIBE}"], folder)
    return Interpreter(*json.loads(answer)) if answer.startswith("[") else None


def make_overlay(site: Site, theirs: Interpreter, venv: Path) -> None:
    remove(venv)
    site.install([theirs.program, "-I", "-m", "venv", "--without-pip", str(venv)], site.top.parent)
    (venv / ".gitignore").write_text("*\n")
    _share_packages(site, theirs, packages_in(venv))
    if os.name != "nt":
        for name in ("pip", "pip3"):  # Or PATH would find the user's pip, which installs in their environment.
            _write_script(venv / SCRIPTS / name, _wrapper(str(python_in(venv)), "-m", "pip"))
    for folder in theirs.scripts:
        for script in Path(folder).glob("*"):
            _share_script(script, theirs, venv)


def _share_packages(site: Site, theirs: Interpreter, packages: Path) -> None:
    # A folder on a line of a .pth file is searched, but its own .pth files, which lead to the checkout, stay unread.
    bundled_pip = map(str, Path(theirs.library).glob("ensurepip/_bundled/pip-*.whl"))  # A venv by uv has no pip.
    (packages / "!user.pth").write_bytes(os.fsencode("\n".join([*theirs.sites, *bundled_pip, ""])))
    for folder in map(Path, reversed(theirs.sites)):
        for pattern in ("*.pth", "*.start", "_*editable*.py", "*.egg-link"):
            for file in folder.glob(pattern):
                text = _repointed(os.fsdecode(file.read_bytes()), site, theirs)
                if file.suffix == ".pth":
                    text = _with_absolute_lines(text, folder, site, theirs)
                (packages / file.name).write_bytes(os.fsencode(text))


def _repointed(text: str, site: Site, theirs: Interpreter) -> str:
    """What lies in the user's environment stays there, even when that is inside the checkout."""
    pieces = text.split(theirs.prefix + os.sep) if Path(theirs.prefix).is_relative_to(site.checkout) else [text]
    return (theirs.prefix + os.sep).join(repoint(piece, site.checkout, site.top) for piece in pieces)


def _with_absolute_lines(text: str, folder: Path, site: Site, theirs: Interpreter) -> str:
    """A line of a .pth file may be relative to its folder, or reach the checkout through a link."""
    lines = []
    for line in text.splitlines():
        if line.strip() and not line.startswith(("#", "import ", "import\t", str(site.top))):
            line = _repointed(os.path.realpath(folder / line.rstrip()), site, theirs)
        lines.append(f"{line}\n")
    return "".join(lines)


def _share_script(script: Path, theirs: Interpreter, venv: Path) -> None:
    copy = venv / SCRIPTS / script.name
    if os.path.lexists(copy) or not script.is_file() or not os.access(script, os.R_OK | os.X_OK):
        return
    python = python_in(venv)
    if os.name == "nt":  # A launcher holds its interpreter's path.
        copy.write_bytes(script.read_bytes().replace(os.fsencode(theirs.program), bytes(python)))
    elif _is_run_by(script, theirs):
        _write_script(copy, _first_lines(python) + script.read_bytes().partition(b"\n")[2])
    elif theirs.is_venv:  # A native program, such as ruff. An installer could write through a link to it.
        _write_script(copy, _wrapper(str(script)))


def _is_run_by(script: Path, theirs: Interpreter) -> bool:
    with script.open("rb") as file:
        start = file.read(1024)
    if not start.startswith(b"#!"):
        return False
    named = re.match(rb"#!/bin/sh\n'''exec' ['\"]?(.*?/python[\d.]*)|#! ?(.*?/python[\d.]*)(?!\S)", start)
    if not named:
        return False
    program = Path(os.fsdecode(named[1] or named[2]))
    return program.parent.resolve() == Path(theirs.program).parent.resolve()


def _first_lines(python: Path) -> bytes:
    if len(bytes(python)) < 120 and not re.search(r"\s", str(python)):
        return b"#!" + bytes(python) + b"\n"
    return os.fsencode(f"#!/bin/sh\n'''exec' {shlex.quote(str(python))} \"$0\" \"$@\"\n' '''\n")


def _wrapper(*command: str) -> bytes:
    return os.fsencode(f'#!/bin/sh\nexec {shlex.join(command)} "$@"\n')


def _write_script(path: Path, content: bytes) -> None:
    path.write_bytes(content)
    path.chmod(0o755)
