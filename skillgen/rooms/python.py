"""A room's Python environments: one overlay for each of the user's, topped up when work changes a manifest."""

import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from skillgen.rooms.disk import lies_in, names_in
from skillgen.rooms.installs import Site, fingerprint, text_of
from skillgen.rooms.overlay import SCRIPTS, ask, describe, make_overlay, packages_in, python_in
lazy from skillgen.rooms.top_up import top_up_commands

_MANIFESTS = (
    *("pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "requirements/*.txt"),
    *("uv.lock", "poetry.lock", "Pipfile.lock"),
)
# Tools that keep a project's venv outside it, by the file that shows their use.
_FINDERS = {"poetry.lock": ["poetry", "env", "info", "--executable"], "Pipfile": ["pipenv", "--py"]}


class _Environment(NamedTuple):
    venv: Path  # In the room.
    folder: Path  # Of its manifests, relative to the work tree.
    python: str  # The user's.
    finder: list[str] | None = None  # A command that may name a better one.
    is_topped_up: bool = True


def furnish_python(site: Site) -> None:
    """Also activates the project's environment in `site.variables`."""
    own = _projects_environment(site)
    others = [_beside_sources(site, path) for path in site.belongings.venvs]
    for environment in others:
        if not own or environment.venv != own.venv:
            # A second venv beside the project's, as for the docs or an old Python, may not suit its manifests.
            is_spare = own is not None and environment.folder == own.folder
            _furnish(site, environment._replace(is_topped_up=not is_spare))
    if own and _furnish(site, own):
        site.variables.update(_activation(site, own.venv))


def _activation(site: Site, venv: Path) -> dict[str, str]:
    return {"VIRTUAL_ENV": str(venv), "PATH": f"{venv / SCRIPTS}{os.pathsep}{site.variables.get('PATH', '')}"}


def _beside_sources(site: Site, path: str) -> _Environment:
    return _Environment(site.top / path, Path(path).parent, str(python_in(site.checkout / path)))


def _projects_environment(site: Site) -> _Environment | None:
    """The active venv, else the nearest in the checkout, else that of the project's tool, else the Python on PATH."""
    root = site.top / site.project
    active = os.environ.get("VIRTUAL_ENV")
    for path in site.belongings.venvs:
        if active and (site.checkout / path).resolve() == Path(active).resolve():
            return _beside_sources(site, path)
    outside = site.top.parent / ".venv"
    around = [path for path in site.belongings.venvs if site.project.is_relative_to(Path(path).parent)]
    nearest = max(around, key=lambda path: (path.count("/"), Path(path).name == ".venv", -len(path)), default=None)
    is_python = bool(_manifests(root))
    if active and (is_python or nearest) and not (root / "uv.lock").exists():  # uv pays no heed to the active one.
        return _Environment(outside, site.project, str(python_in(Path(active))))
    if nearest:
        return _beside_sources(site, nearest)
    python = shutil.which("python") or shutil.which("python3")
    if not is_python or not python:
        return None
    finder = next((command for name, command in _FINDERS.items() if (root / name).exists()), None)
    return _Environment(outside, site.project, python, finder)


def _manifests(folder: Path) -> dict[str, str]:
    paths = [path for pattern in _MANIFESTS for path in sorted(folder.glob(pattern)) if path.is_file()]
    return {path.relative_to(folder).as_posix(): text_of(path) for path in paths}


def _furnish(site: Site, environment: _Environment) -> bool:
    """False if there is none to give: the user's interpreter does not run, or the commit lacks the folder."""
    venv = environment.venv
    folder = site.top / environment.folder
    if not folder.is_dir() or not lies_in(venv, site.top.parent):
        return False
    manifests = _manifests(folder)
    known = site.recall(venv)
    if "sites" in known and known["state"] == _state(site, environment, manifests, known["sites"]):
        return True
    users_folder = site.checkout / environment.folder
    found = environment.finder and ask(environment.finder, users_folder)
    theirs = describe(found or environment.python, users_folder)
    if theirs is None:
        return False
    site.remember(venv)
    make_overlay(site, theirs, venv)
    if environment.is_topped_up:
        for command in top_up_commands(site, theirs, venv, folder, manifests):
            site.install(command, folder, _activation(site, venv) | {"UV_PROJECT_ENVIRONMENT": str(venv)})
    site.remember(venv, sites=theirs.sites, state=_state(site, environment, manifests, theirs.sites))
    return True


def _state(site: Site, environment: _Environment, manifests: Mapping[str, str], sites: list[str]) -> str:
    """Changes when the overlay must be made again."""
    pinned = site.checkout / environment.folder / ".python-version"
    users = [os.path.getmtime(path) for path in (*sites, environment.python, str(pinned)) if os.path.exists(path)]
    packages = packages_in(environment.venv)
    # `uv run` fills the venv from the lock file by itself. Whatever else a command installs must not last.
    installed = [] if "uv.lock" in manifests else names_in(packages)
    is_whole = python_in(environment.venv).exists() and (packages / "!user.pth").exists()
    return fingerprint([environment.python, os.environ.get("PYENV_VERSION"), manifests, users, installed, is_whole])
