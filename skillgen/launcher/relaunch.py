"""Starting again under a Python that is new enough, when `python3` is that of the project's older venv."""

from __future__ import annotations

import os
import sys
from contextlib import suppress

from .cache import private_folder

OLDEST_MINOR = 15
_ASK_PATH = f"import os, sys; sys.version_info >= (3, {OLDEST_MINOR}) and print(os.path.realpath(sys.executable))"


def relaunch() -> None:
    python = _newer_python()
    if not python:
        sys.exit(
            f"skillgen needs Python 3.{OLDEST_MINOR} or newer, and this is {sys.version.split()[0]}; "
            f"put python3.{OLDEST_MINOR} on PATH, as `uv python install 3.{OLDEST_MINOR}` does"
        )
    # With -I it ignores the older Python's PYTHONPATH and PYTHONHOME, which the project's commands still get.
    command = [python, "-I", *sys.argv]
    if sys.platform == "win32":  # There, exec would return to the shell at once, and lose the exit code.
        import subprocess

        sys.exit(subprocess.call(command))
    os.execv(python, command)


def _newer_python() -> str | None:
    """The one that was found last time, since a search starts several programs."""
    folder = private_folder("launcher")
    if not folder:
        return _search()
    note = os.path.join(folder, "python")
    with suppress(OSError), open(note, "rb") as file:
        known = os.fsdecode(file.read())
        if os.path.isfile(known) and known != os.path.realpath(sys.executable):
            return known
    found = _search()
    if found:
        with suppress(OSError), open(note, "wb") as file:
            file.write(os.fsencode(found))
    return found


def _search() -> str | None:
    import shutil  # These two take longer to load than the rest of a start, and `lazy import` came with 3.15.
    import subprocess

    folders = [folder for folder in os.get_exec_path() if os.path.isabs(folder)]
    versions = [f"3.{minor}" for minor in range(OLDEST_MINOR, OLDEST_MINOR + 10)]
    names = [(f"python{version}", version) for version in [*versions, "3"]] + [("py", "3")]
    for name, version in names:
        for folder in folders:
            program = shutil.which(name, path=folder)
            if not program:
                continue
            # Otherwise pyenv's stand-in for the program would follow the project's .python-version, and fail.
            environment = dict(os.environ, PYENV_VERSION=version)
            with suppress(OSError, subprocess.SubprocessError):
                command = [program, "-I", "-X", "utf8", "-c", _ASK_PATH]
                answer = subprocess.run(command, input=b"", capture_output=True, env=environment, timeout=20)
                path = os.fsdecode(answer.stdout).strip()
                if os.path.isfile(path):
                    return path
    return None
