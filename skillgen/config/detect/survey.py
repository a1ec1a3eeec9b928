"""A quick look at a project's files, which costs the same in a huge repository as in a large one."""

import os
from collections import deque
from functools import cached_property
from pathlib import Path

_MOST_FOLDERS = 300
_NOT_SOURCE = {"node_modules", "vendor", "target", "build", "dist", "site-packages", "__pycache__", "openspec"}


class Survey:
    def __init__(self, root: Path) -> None:
        self.root = root.resolve()

    def has(self, *names: str) -> bool:
        return any((self.root / name).exists() for name in names)

    def text(self, *names: str | Path) -> str:
        """The text of those of these files that exist."""
        paths = [self.root / name for name in names]
        return "\n".join(path.read_text("utf-8-sig", "replace") for path in paths if path.is_file())

    @cached_property
    def enclosing_folders(self) -> list[Path]:
        """The root, then its parents up to the top of the checkout: a workspace keeps its lock file in one of them."""
        folders = [self.root, *self.root.parents]
        for depth, folder in enumerate(folders):
            if (folder / ".git").exists():
                return folders[: depth + 1]
        return [self.root]

    @cached_property
    def files(self) -> list[Path]:
        """The source files nearest to the root, relative to it."""
        files: list[Path] = []
        queue = deque([Path()])
        for _ in range(_MOST_FOLDERS):
            if not queue:
                break
            folder = queue.popleft()
            _, subfolders, names = next(os.walk(self.root / folder), ("", [], []))
            if "pyvenv.cfg" in names:
                continue
            files += [folder / name for name in sorted(names)]
            for name in sorted(subfolders):
                if name.startswith(".") or name in _NOT_SOURCE:
                    continue
                if "test" in name:
                    queue.appendleft(folder / name)
                else:
                    queue.append(folder / name)
        return files


def local_program(path: str) -> str:
    """A program in the project, as the shell that runs checks needs it: cmd reads a slash as an option."""
    return path.replace("/", os.sep)
