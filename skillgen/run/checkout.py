"""The checkout as git trees. A private index does the looking, so the user's index and stash are left alone."""

import os
import re
import shutil
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from skillgen.plan.paths import fixed_part, is_file, owns
from skillgen.repo.git import Git
from skillgen.run.core.steps import Difference

TRAILER = "Skillgen-Event"
# Untracked caches and host files are nobody's changes.
_NOBODYS = (
    *(".skillgen/", "*.skillgen-draft", ".omo/", ".sisyphus/", "node_modules/", ".DS_Store", ".*.sw[op]"),
    *(f"**/.opencode/{name}" for name in (".gitignore", "package.json", "package-lock.json", "bun.lock")),
    *("__pycache__/", "*.pyc", ".pytest_cache/", ".mypy_cache/", ".ruff_cache/", ".hypothesis/", ".coverage"),
    *(".venv/", ".tox/", ".nox/", "*.egg-info/", ".eslintcache", ".gradle/"),
)
_EXCLUDES = [f"--exclude={pattern}" for pattern in _NOBODYS]


class GitCheckout:
    """Facts are remembered until `forget`, which follows anything that may have changed the disk or HEAD."""

    def __init__(self, git: Git) -> None:
        self.git = git
        self._diffs: dict[tuple[str, str], dict[str, Difference]] = {}
        self._last_tree = ""
        self._nested: list[str] = []

    def forget(self) -> None:
        for fact in ("_position", "tree", "staged", "_entries"):
            vars(self).pop(fact, None)

    def start_afresh(self) -> None:
        """Also forget which files have been seen, as some may be ignored by now."""
        self.forget()
        vars(self).pop("index", None)
        self._last_tree = ""

    @cached_property
    def _position(self) -> tuple[str, str]:
        return self.git.position()

    @property
    def head(self) -> str:
        return self._position[0]

    @property
    def branch(self) -> str:
        return self._position[1]

    @cached_property
    def index(self) -> Path:
        """Starts as a copy of the real one, for its cached file times, and then follows the disk."""
        path = self.git.scratch / os.urandom(4).hex()
        if (self.git.folder / "index").exists():
            shutil.copy2(self.git.folder / "index", path)
        # Files that the user told git not to look at still have to be seen here, or an edit to one would be missed.
        masked = re.findall(rb"(?<![^\0])[a-zS] ([^\0]+\0)", self.git.raw("ls-files", "-z", "-v", index=path))
        if present := b"".join(name for name in masked if os.path.lexists(self.git.top / os.fsdecode(name[:-1]))):
            for flag in ("--no-skip-worktree", "--no-assume-unchanged"):
                self.git("update-index", flag, "-z", "--stdin", input=present, index=path)
        return path

    @cached_property
    def tree(self) -> str:
        git, index = self.git, self.index
        # diff-files looks at the files on several threads, which `ls-files --modified` does not.
        changed = git.fields("diff-files", "-z", "--name-status", "--ignore-submodules=dirty", index=index)
        new = git.fields("ls-files", "-z", "--others", "--exclude-standard", *_EXCLUDES, index=index)
        states = dict(zip(changed[1::2], changed[::2], strict=True))
        states |= {path: "A" for path in new if not path.endswith("/")}
        self._nested = [git.in_project(path) for path in new if path.endswith("/")]
        for flags, gone in ((["--force-remove"], True), (["--add", "--remove", "--replace"], False)):
            if paths := b"".join(os.fsencode(path) + b"\0" for path in states if (states[path] == "D") == gone):
                git("update-index", *flags, "-z", "--stdin", input=paths, index=index)
        if states or not self._last_tree:
            self._last_tree = git("write-tree", index=index)
        return self._last_tree

    @cached_property
    def staged(self) -> list[str]:
        return [*map(self.git.in_project, self.git.fields("diff-index", "-z", "--cached", "--name-only", self.head))]

    @cached_property
    def hooked(self) -> bool:
        hook = self.git.top / self.git("rev-parse", "--git-path", "hooks/pre-commit")
        return os.access(hook, os.X_OK) or bool(self.git("config", "--get-regexp", r"^hook\.", check=False))

    def exists(self, path: str) -> bool:
        return os.path.lexists(self.git.root / path)

    def untracked(self, patterns: Sequence[str], since: float = 0) -> list[str]:
        places = {fixed_part(pattern) for pattern in patterns}
        present = [self.git.in_repository(place or ".") for place in places if self.exists(place)]
        excludes = () if all(map(is_file, patterns)) else _EXCLUDES
        arguments = ("--literal-pathspecs", "ls-files", "-z", "--others", *excludes, "--", *present)
        found = map(self.git.in_project, self.git.fields(*arguments) if present else ())
        return [path for path in found if owns(patterns, path) and (self.git.root / path).lstat().st_mtime >= since]

    @property
    def ignored(self) -> list[str]:
        arguments = ("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        paths = self.git.fields(*arguments, index=self.index)
        # git also lists a folder that merely holds nothing else, and only then what is in it.
        holders = {path[: slash.end()] for path in paths for slash in re.finditer("/(?=.)", path)}
        return [self.git.in_project(path) for path in paths if path not in holders]

    @property
    def nested(self) -> list[str]:
        return self._nested if self.tree else []

    def raw_diff(self, old: str, new: str) -> dict[str, Difference]:
        if (old, new) not in self._diffs:
            fields = self.git.fields("diff-tree", "-r", "-z", "--no-renames", old, new) if old != new else []
            self._diffs[old, new] = changes = {}
            for meta, path in zip(fields[::2], fields[1::2], strict=True):
                old_mode, new_mode, old_blob, new_blob, status = meta[1:].split()
                sides = (
                    "" if status == "A" else f"{old_mode} {old_blob}",
                    "" if status == "D" else f"{new_mode} {new_blob}",
                )
                changes[self.git.in_project(path)] = Difference(*sides)
        return self._diffs[old, new]

    def diff(self, old: str, new: str) -> Mapping[str, Difference]:
        """A file that only went out of view, because a .gitignore changed, has not been deleted."""
        return {
            path: each
            for path, each in self.raw_diff(old, new).items()
            if each.new or not self.is_file(path) or new != self.tree or path in self.staged
        }

    def is_file(self, path: str) -> bool:
        file = self.git.root / path
        return file.is_file() and file.parent == file.parent.resolve()

    def entries(self, tree: str) -> dict[str, str]:
        rows = (row.split("\t", 1) for row in self.git.fields("ls-tree", "-r", "-z", tree))
        return {self.git.in_project(path): f"{meta[:6]} {meta.rpartition(' ')[2]}" for meta, path in rows}

    @cached_property
    def _entries(self) -> dict[str, str]:
        return self.entries(self.tree)

    def contents(self, paths: Sequence[str]) -> Mapping[str, str]:
        changes = self.raw_diff(self.head, self.tree)
        found = {path: changes[path].new if path in changes else self._entries.get(path) for path in paths}
        return {path: content for path, content in found.items() if content}

    def first_commit(self, path: str) -> str:
        arguments = (
            "--literal-pathspecs",
            "log",
            "-1",
            "--format=%H",
            "--no-show-signature",
            "--no-renames",
            "--diff-filter=A",
        )
        return self.git(*arguments, "--", self.git.in_repository(path), check=False)

    def base(self, commit: str, path: str) -> str:
        if commit and self.git("merge-base", commit, "HEAD", check=False) == commit:
            return commit
        first = self.first_commit(path) or self.head
        return self.git("rev-parse", "-q", "--verify", f"{first}~", check=False) or first

    def commit_of(self, event: str) -> str:
        return self.git("rev-list", "-1", f"--grep={TRAILER}: {event}", "HEAD")

    def put(self, index: Path, contents: Mapping[str, str]) -> None:
        """Set entries of a private index; an empty content removes one."""
        absent = "0 " + "0" * len(self.head)
        rows = sorted(contents.items(), key=lambda row: bool(row[1]))  # A file may give way to a folder of its name.
        listing = b"".join(f"{content or absent}\t".encode() + self.git.listing([path]) for path, content in rows)
        self.git("update-index", "--add", "--replace", "-z", "--index-info", input=listing, index=index)

    def index_of(self, tree: str) -> Path:
        index = self.git.scratch / os.urandom(4).hex()
        self.git("read-tree", tree, index=index)
        return index

    def with_contents(self, tree: str, contents: Mapping[str, str]) -> str:
        if not contents:
            return tree
        self.put(index := self.index_of(tree), contents)
        return self.git("write-tree", index=index)

    def store(self, path: str, content: bytes, like: str = "") -> str:
        """Bytes as git would store them at `path`, with the mode of the entry `like`."""
        blob = self.git("hash-object", "-w", "--stdin", f"--path={self.git.in_repository(path)}", input=content)
        return f"{'100755' if like.startswith('100755') else '100644'} {blob}"

    def export(self, tree: str, paths: Iterable[str], folder: Path) -> None:
        """Check files out under `folder`, at their paths in the repository."""
        folder.mkdir(exist_ok=True)
        arguments = ("checkout-index", "-f", f"--prefix={folder.as_posix()}/", "-z", "--stdin")
        self.git(*arguments, input=self.git.listing(paths), index=self.index_of(tree))
