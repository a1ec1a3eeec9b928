"""Looking at the user's checkout, without changing it or copying any of it."""

import json
import os
import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from skillgen.files import fingerprint, write_atomic
from skillgen.hosts import LEFTOVERS, is_placeholder
from skillgen.plan.paths import fixed_part, is_file, owns
from skillgen.repo.git import Git

UNTRACKED = "untracked"  # The mark of a file that was taken out of git, and is still on the disk but ignored.

# Untracked caches and host files are nobody's changes.
_CACHES = (
    *(".skillgen/", "*.skillgen-draft", "node_modules/", ".DS_Store", ".*.sw[op]"),
    *("__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".coverage"),
    *(".venv/", ".tox/", ".nox/", "*.egg-info/", ".eslintcache", ".gradle/"),
)
EXCLUDES = [f"--exclude={pattern}" for pattern in (*_CACHES, *LEFTOVERS)]
_MOST_PATHSPECS = 200
_MOST_IGNORED = 10


def dirty_paths(git: Git, within: Collection[str] | None = None) -> dict[str, str]:
    """Each path that is untracked, or differs from HEAD on the disk or in the index, with a mark of its file.

    `within` narrows the search to some files and folders; the result may hold more.
    """
    if within is not None and not within:
        return {}
    narrowed = within is not None and len(within) <= _MOST_PATHSPECS
    places = [git.in_repository(path) for path in within or ()] if narrowed else []
    status = ("status", "--porcelain", "-z", "--untracked-files=no", "--no-renames", "--ignore-submodules=dirty")
    states = {row[3:]: row[:2] for row in git.fields("--literal-pathspecs", *status, "--", *places)}
    listing = ("ls-files", "-z", "-v", "--cached", "--others", "--exclude-standard", *EXCLUDES)
    listed = git.raw("--literal-pathspecs", *listing, "--", *places)
    new = [os.fsdecode(name) for name in re.findall(rb"(?<![^\0])\? ([^\0]+)", listed)]
    new = [path for path in new if not is_placeholder(git.top / path)]
    hidden = [os.fsdecode(name) for name in re.findall(rb"(?<![^\0])[a-zS] ([^\0]+)", listed)]
    marks = {path: mark_of(git.top / path) for path in (*states, *new, *_edited(git, hidden))}
    for path in states.keys() - new:
        if states[path] == "D " and marks[path]:
            marks[path] = UNTRACKED
    return {git.in_project(path): mark for path, mark in marks.items()}


def mark_of(path: Path) -> str:
    """What changes when a file does."""
    try:
        found = path.lstat()
    except FileNotFoundError, NotADirectoryError:
        return ""
    return f"{found.st_mtime_ns} {found.st_size} {found.st_mode}"


def _edited(git: Git, hidden: Sequence[str]) -> list[str]:
    """Files that the user told git not to look at must be seen all the same, or an edit to one would be taken."""
    present = [path for path in hidden if "\n" not in path and os.path.isfile(git.top / path)]
    if not present:
        return []
    on_disk = git("hash-object", "--stdin-paths", input=os.fsencode("\n".join(present))).split()
    wanted = os.fsencode("".join(f"HEAD:{path}\n" for path in present))
    committed = git("cat-file", "--batch-check=%(objectname)", input=wanted).split("\n")
    return [path for path, here, there in zip(present, on_disk, committed, strict=True) if here != there]


def new_files(git: Git, paths: Sequence[str]) -> list[str]:
    """Those of these files that git neither tracks nor ignores, caches too."""
    if not paths:
        return []
    names = [git.in_repository(path) for path in paths[:_MOST_PATHSPECS]]
    listed = git.fields("--literal-pathspecs", "ls-files", "-z", "--others", "--exclude-standard", "--", *names)
    return [git.in_project(name) for name in listed]


def ignored_paths(git: Git, patterns: Sequence[str], since: float) -> list[str]:
    """What a commit of `patterns` would lack: ignored files written since then, and repositories of their own."""
    places = {git.in_repository(fixed_part(pattern) or ".") for pattern in patterns}
    present = [place for place in places if os.path.lexists(git.top / place)][:_MOST_PATHSPECS]
    if not present:
        return []
    command = ("--literal-pathspecs", "ls-files", "-z", "--others", *([] if all(map(is_file, patterns)) else EXCLUDES))
    untracked = git.fields(*command, "--", *present)
    seen = set(git.fields(*command, "--exclude-standard", "--", *present))
    lacking = [path for path in untracked if path not in seen or path.endswith("/")]
    recent = [git.in_project(path) for path in lacking if (git.top / path).lstat().st_mtime >= since - 1]
    return [path for path in recent if owns(patterns, path)][:_MOST_IGNORED]


def in_submodule(git: Git, pattern: str) -> bool:
    """Whether a path lies in a repository of its own, or in a submodule that has not been fetched."""
    place = Path(git.in_repository(fixed_part(pattern) or "."))
    folders = [folder for folder in (place, *place.parents) if folder.name]
    if any((git.top / folder / ".git").exists() for folder in folders):
        return True
    if not (git.top / ".gitmodules").is_file():
        return False
    settings = git.fields("config", "-z", "--file", ".gitmodules", "--get-regexp", r"\.path$", check=False)
    return any(Path(setting.partition("\n")[2]) in folders for setting in settings)


def save_dirty(folder: Path, dirty: Mapping[str, str]) -> str:
    """Keep a list of names and marks, and no content, to tell later what has changed. It gives the list's name."""
    name = fingerprint(dirty)
    if dirty and not (folder / f"dirty-{name}.json").exists():
        write_atomic(folder / f"dirty-{name}.json", json.dumps(dirty))
    return name


def load_dirty(folder: Path, name: str) -> dict[str, str]:
    path = folder / f"dirty-{name}.json"
    return dict(json.loads(path.read_bytes())) if path.is_file() else {}
