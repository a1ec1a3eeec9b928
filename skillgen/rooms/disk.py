"""File operations for rooms. None follows a link, since a link in a room may lead to the user's files."""

import os
import shutil
import stat
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def is_folder(path: Path) -> bool:
    """A real folder, and not a link to one."""
    return path.is_dir(follow_symlinks=False) and not path.is_junction()


def is_environment(folder: Path) -> bool:
    """Installed packages or a tool's cache: slow to make, and not part of any commit."""
    if folder.name == "node_modules":
        return True
    return any(os.path.exists(folder / mark) for mark in ("pyvenv.cfg", "CACHEDIR.TAG"))


def lies_in(path: Path, top: Path) -> bool:
    """Whether writing to `path` writes inside `top`, wherever its parents lead."""
    return path.parent.resolve().is_relative_to(top)


def make_folder(path: Path) -> None:
    if not is_folder(path):
        remove(path)
        path.mkdir(mode=0o700, parents=True)


def remove(path: Path) -> None:
    if not is_folder(path):
        with suppress(FileNotFoundError, NotADirectoryError):
            path.unlink()
        return
    try:
        shutil.rmtree(path)
    except PermissionError:  # Go's module cache is read-only, and so are git's objects on Windows.
        _make_writable(path)
        shutil.rmtree(path)


def _make_writable(folder: Path) -> None:
    folder.chmod(stat.S_IRWXU)
    for path in folder.iterdir():
        if is_folder(path):
            _make_writable(path)
        elif os.name == "nt" and not path.is_symlink():
            path.chmod(stat.S_IWRITE)


def files_under(folder: Path) -> Iterator[Path]:
    """Files and links, at any depth."""
    for parent, _, names in folder.walk():
        for name in names:
            yield parent / name


def size_of(folder: Path) -> int:
    total = 0
    for path in files_under(folder):
        with suppress(OSError):  # A busy room changes while it is measured.
            total += path.lstat().st_size
    return total


def names_in(folder: Path) -> list[str]:
    """What is installed in a folder of packages, less the caches that appear there by themselves."""
    if not folder.is_dir():
        return []
    return sorted(name for name in os.listdir(folder) if not name.startswith((".", "__pycache__")))
