"""Installing what work has added to a Python project's manifests, with the tool that made the user's venv."""

import re
from pathlib import Path

from skillgen.rooms.installs import Site, text_of
from skillgen.rooms.overlay import Interpreter, packages_in, python_in
from skillgen.rooms.requirements import Manifests, groups_with, index_options, packaging, requirements


def top_up_commands(site: Site, theirs: Interpreter, venv: Path, folder: Path, manifests: Manifests) -> list[list[str]]:
    at_head = {name: site.users_text(folder / name) for name in manifests}
    locks = [name for name in manifests if name.endswith(".lock")]
    added = site.added_by_work(requirements(manifests), requirements(at_head))
    is_repackaged = bool(site.added_by_work(packaging(manifests), packaging(at_head)))
    is_relocked = bool(site.added_by_work([manifests[name] for name in locks], at_head.values()))
    if not (added or is_repackaged or is_relocked):
        return []
    maker = _maker(theirs)
    extras = groups_with(added, manifests, "project", "optional-dependencies")
    if maker == "uv" and "uv.lock" in locks:
        options = [f"--extra={name}" for name in extras]
        options += [f"--group={name}" for name in groups_with(added, manifests, "dependency-groups")]
        return [["uv", "sync", "--locked", "--inexact", *options]]
    if maker == "virtualenv" and "poetry.lock" in locks:
        return [["poetry", "install", "--no-interaction", *(f"--extras={name}" for name in extras)]]
    if maker == "virtualenv" and "Pipfile.lock" in locks:
        return [["pipenv", "sync", "--dev"]]
    pip = ["uv", "pip", "install"] if maker == "uv" else [str(python_in(venv)), "-m", "pip", "install"]
    pip += index_options(manifests)
    commands = [[*pip, *added]] if added else []
    if is_repackaged and _is_editable(venv, folder):
        commands.append([*pip, "--editable", "."])  # For new scripts and packages, and what setup.py requires.
    return commands


def _maker(theirs: Interpreter) -> str:
    settings = Path(theirs.prefix, "pyvenv.cfg")
    named = re.search(r"(?m)^(uv|virtualenv) *=", text_of(settings)) if settings.is_file() else None
    return named[1] if named else "venv"


def _is_editable(venv: Path, folder: Path) -> bool:
    return any(bytes(folder) in path.read_bytes() for path in packages_in(venv).iterdir() if path.is_file())
