"""What the user's checkout has beside its tracked files: environments, and ignored files that a room needs too."""

import os
import shutil
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase
from pathlib import Path

from skillgen.rooms.disk import files_under, is_environment, is_folder, lies_in
from skillgen.rooms.plumbing import call_git, fields, untracked
from skillgen.rooms.source import Source

_CARRIED_NAMES = (".env", ".env.*", ".npmrc", "_version.py", "*.egg-info")
_PLUG_AND_PLAY = ".pnp.cjs"  # What Yarn installs in place of node_modules.


@dataclass(frozen=True)
class Belongings:
    """Paths are relative to `top`, the user's work tree."""

    top: Path
    venvs: Sequence[str]
    node_folders: Sequence[str]  # Those in which packages are installed.
    carried: Sequence[str]

    def current_copies(self, room: Path) -> set[Path]:
        """The carried files that the room already has as the user has them."""
        return {room / path for path in self.carried if _is_copy(room / path, self.top / path)}

    def carry_to(self, room: Path) -> None:
        for path in self.carried:
            original, copy = self.top / path, room / path
            if os.path.lexists(copy) or not lies_in(copy, room):
                continue
            # It may be gone or another user's, or the commit may have a file where it needs a folder.
            with suppress(FileNotFoundError, PermissionError, FileExistsError, NotADirectoryError):
                copy.parent.mkdir(parents=True, exist_ok=True)
                shutil.copy2(original, copy, follow_symlinks=original.is_file() and "node_modules" not in path)


def _is_copy(copy: Path, original: Path) -> bool:
    try:
        ours, theirs = copy.lstat(), original.stat()
    except OSError:
        return False
    return (ours.st_size, ours.st_mtime_ns, ours.st_mode) == (theirs.st_size, theirs.st_mtime_ns, theirs.st_mode)


def survey(source: Source, root: Path, carry: Sequence[str]) -> Belongings:
    """`root` is the project's folder, and `carry` the patterns of its config."""
    top = source.top
    loose = _with_children(top, untracked(top))
    venvs = [path for path in loose if os.path.exists(top / path / "pyvenv.cfg")]
    installs = [path for path in loose if os.path.basename(path) in ("node_modules", _PLUG_AND_PLAY)]
    named = [path for path in loose if _has_carried_name(path)]
    named += _included(top, root, [*venvs, *installs])
    asked_for = [path for pattern in carry for path in _matches(top, root, pattern)]
    carried = _untracked_files(top, [*_ignored(top, named), *asked_for, *source.hook_paths()])
    carried = [path for path in carried if not any(path.startswith(f"{venv}/") for venv in venvs)]
    installs = [path for path in installs if path not in asked_for]  # Carried packages take the place of an install.
    return Belongings(top, venvs, sorted({os.path.dirname(path) for path in installs}), carried)


def _with_children(top: Path, paths: list[str]) -> list[str]:
    """Git lists a folder such as config/ as one item when all that it holds is an ignored .env."""
    found = list(paths)
    for path in paths:
        folder = top / path
        if is_folder(folder) and not is_environment(folder) and not os.path.exists(folder / ".git"):
            with suppress(PermissionError):
                found += [f"{path}/{name}" for name in os.listdir(folder) if _has_carried_name(name)]
    return found


def _has_carried_name(path: str) -> bool:
    name = os.path.basename(path)
    return any(fnmatchcase(name, pattern) for pattern in _CARRIED_NAMES)


def _included(top: Path, root: Path, environments: list[str]) -> list[str]:
    """What a .worktreeinclude names, in the syntax of .gitignore."""
    if not any((folder / ".worktreeinclude").is_file() for folder in (top, root)):
        return []
    outside = [f":(exclude,literal){path}" for path in environments]
    listing = ["ls-files", "-z", "--others", "--ignored", "--exclude-per-directory=.worktreeinclude", "--", *outside]
    return fields(call_git(top, listing))


def _matches(top: Path, root: Path, pattern: str) -> list[str]:
    pattern = pattern.replace("\\", "/").strip("/")
    if os.path.normpath(pattern) == ".":
        return []
    found = [root / pattern] if (root / pattern).exists() else root.glob(pattern)
    return [path.relative_to(top).as_posix() for path in found if ".git" not in path.relative_to(top).parts]


def _ignored(top: Path, paths: list[str]) -> list[str]:
    if not paths:
        return []
    listing = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    ignored = fields(call_git(top, ["check-ignore", "-z", "--stdin"], input=listing, check=False))
    return [path.removeprefix("./") for path in ignored]


def _untracked_files(top: Path, paths: Iterable[str]) -> list[str]:
    """The files at or under these paths. A tracked one must come from the commit, or not at all."""
    files = set()
    for path in paths:
        if not (top / path).is_dir():
            files.add(path)
        elif not os.path.exists(top / path / "pyvenv.cfg"):
            files.update(file.relative_to(top).as_posix() for file in files_under(top / path))
    if not files:
        return []
    tracked = fields(call_git(top, ["ls-files", "-z", "--with-tree=HEAD"]))
    return sorted(path for path in files.difference(tracked) if not _is_special(top / path))


def _is_special(path: Path) -> bool:
    """A socket or a pipe, which cannot be copied. Some password managers serve .env as one."""
    return not path.is_file() and not path.is_symlink()
