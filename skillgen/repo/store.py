"""A private store of git objects. Work waits here, and enters the user's repository only to be reviewed or to land."""

import os
import re
import shutil
import stat
import time
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import lru_cache
from itertools import batched
from pathlib import Path

from skillgen.engine.work import Edit, Entry
from skillgen.files import write_atomic
from skillgen.repo.git import Git, GitError

_PATHS_AT_ONCE = 200  # A command line has a limit.
_LISTINGS_KEPT = 16
_GITLINK = "160000"
_DRAFT_REF = b"refs/skillgen-draft"  # `git fast-import` wants a name. It is reset before the end, and never written.


class Store:
    """Each change has its own, so whoever drives the change may clear it."""

    def __init__(self, git: Git, home: Path) -> None:
        self.git = git
        self.folder = home / "objects"
        self.scratch = home / "scratch"
        self.variables = {"GIT_OBJECT_DIRECTORY": str(self.folder)}
        self._time = int(time.time())
        self._commits: dict[bytes, str] = {}
        self._list_tree = lru_cache(_LISTINGS_KEPT)(self._read_tree_listing)  # What a commit holds never changes.
        self.create()

    def create(self) -> None:
        alternates = self.folder / "info" / "alternates"
        if not alternates.exists() or not alternates.stat().st_size:
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            theirs = self.git.common / "objects"
            if self.folder.is_relative_to(self.git.common):  # So that the repository can be moved.
                theirs = theirs.relative_to(self.folder, walk_up=True)
            write_atomic(alternates, os.fsencode(f"{theirs.as_posix()}\n"))

    def sweep(self) -> None:
        """Remove what a kill or a full disk left half written. Only whoever drives the change may."""
        shutil.rmtree(self.scratch, ignore_errors=True)
        for path in self.folder.glob("pack/tmp_*"):
            path.chmod(stat.S_IWRITE)  # For Windows.
            path.unlink()

    @contextmanager
    def scratch_file(self) -> Iterator[Path]:
        self.scratch.mkdir(parents=True, exist_ok=True)
        path = self.scratch / os.urandom(6).hex()
        try:
            yield path
        finally:
            path.unlink(missing_ok=True)

    def entries(self, commit: str, paths: Collection[str]) -> dict[str, Entry]:
        """What a commit has at each of these paths."""
        found = self._list(commit, paths)
        return {path: found.get(path, "") for path in paths}

    def under(self, commit: str, paths: Collection[str]) -> dict[str, Entry]:
        """Every file that a commit has at or below these paths."""
        return self._list(commit, paths, "-r")

    def _list(self, commit: str, paths: Collection[str], *flags: str) -> dict[str, Entry]:
        found = {}
        for some in batched(sorted(map(self.git.in_repository, paths)), _PATHS_AT_ONCE, strict=False):
            for row in self._list_tree(*flags, commit, "--", *some):
                meta, path = row.split("\t", 1)
                mode, kind, id = meta.split()
                if kind != "tree":
                    found[self.git.in_project(path)] = f"{mode} {id}"
        return found

    def missing(self, entries: Iterable[Entry]) -> set[Entry]:
        """Those whose content is gone: the store was deleted, or it relied on an object that `git gc` has pruned."""
        files = {entry for entry in entries if entry and not entry.startswith(_GITLINK)}
        lost = self.git.missing([entry.split()[1] for entry in files], self.variables)
        return {entry for entry in files if entry.split()[1] in lost}

    def _read_tree_listing(self, *arguments: str) -> list[str]:
        return self.git.fields("--literal-pathspecs", "ls-tree", "-z", *arguments, env=self.variables)

    def diff(self, old: str, new: str) -> dict[str, Edit]:
        fields = self.git.fields("diff-tree", "-r", "-z", "--no-renames", old, new, env=self.variables)
        edits = {}
        for meta, path in zip(fields[::2], fields[1::2], strict=True):
            old_mode, new_mode, old_id, new_id, status = meta[1:].split()
            before = "" if status == "A" else f"{old_mode} {old_id}"
            after = "" if status == "D" else f"{new_mode} {new_id}"
            edits[self.git.in_project(path)] = Edit(before, after)
        return edits

    def read(self, path: str, entry: Entry) -> bytes:
        """A file as it would be checked out."""
        if not entry:
            return b""
        name = f"--path={self.git.in_repository(path)}"
        return self.git.raw("cat-file", "--filters", name, entry.split()[1], env=self.variables)

    def write(self, path: str, content: bytes, like: Entry = "") -> Entry:
        """Bytes as git would store them at `path`, with the mode of the entry `like`."""
        command = (
            "-c",
            "core.safecrlf=false",
            "hash-object",
            "-w",
            "--stdin",
            f"--path={self.git.in_repository(path)}",
        )
        mode = "100755" if like.startswith("100755") else "100644"
        return f"{mode} {self.git(*command, input=content, env=self.variables)}"

    def capture(self, known: Mapping[str, Entry], top: Path | None = None, *, keep: bool = True) -> dict[str, Entry]:
        """What a work tree holds at the paths of `known`, whose entries git needs for modes and line ends.

        Without `keep` the files are only hashed, and nothing of them is stored. A submodule is left as it is known.
        """
        top = top or self.git.top
        entries = {path: entry if entry.startswith(_GITLINK) else "" for path, entry in known.items()}
        present = [path for path in known if not entries[path] and is_file(top, self.git.in_repository(path))]
        if not present:
            return entries
        with self.index_of({path: known[path] for path in present}, top) as variables:
            flags = ["--add", "--replace", "-z", "--stdin"] if keep else ["--info-only", "--add", "-z", "--stdin"]
            command = ("-c", "core.safecrlf=false", "update-index", *flags)
            self.git(*command, input=self.git.listing(present), env=variables)
            for row in self.git.fields("ls-files", "-z", "--stage", env=variables):
                meta, path = row.split("\t", 1)
                entries[self.git.in_project(path)] = meta.rpartition(" ")[0]
        return entries

    @contextmanager
    def index_of(self, files: Mapping[str, Entry], top: Path | None = None) -> Iterator[dict[str, str]]:
        """Variables under which git has an index of just these files, which is quick in the largest repository."""
        with self.scratch_file() as index:
            variables = self.variables_for(index, top or self.git.top)
            rows = b"".join(f"{entry}\t".encode() + self.git.listing([path]) for path, entry in files.items() if entry)
            if rows:
                self.git("update-index", "--add", "--replace", "-z", "--index-info", input=rows, env=variables)
            yield variables

    def variables_for(self, index: Path, top: Path) -> dict[str, str]:
        """A private index has no use for hooks or a shared part."""
        settings = "'core.splitIndex=false' 'index.sparse=false' " + f"'core.hooksPath={os.devnull}'"
        inherited = os.environ.get("GIT_CONFIG_PARAMETERS", "")
        place = {"GIT_DIR": str(self.git.dir), "GIT_WORK_TREE": str(top), "GIT_INDEX_FILE": str(index)}
        return self.variables | place | {"GIT_CONFIG_PARAMETERS": f"{inherited} {settings}".lstrip()}

    def commit(self, parent: str | None, files: Mapping[str, Entry]) -> str:
        """A commit, on no branch, that differs from `parent` by these files. It costs only what it changes."""
        if parent and not files:
            return parent
        script = [b"commit " + _DRAFT_REF, b"mark :1", b"committer skillgen <> %d +0000" % self._time]
        script += [b"data 6", b"draft", *([f"from {parent}".encode()] if parent else [])]
        script += [b"D " + self._quoted(path) for path, entry in files.items() if not entry]
        script += [f"M {entry} ".encode() + self._quoted(path) for path, entry in files.items() if entry]
        text = b"\n".join([*script, b"", b"get-mark :1", b"reset " + _DRAFT_REF, b"", b"done", b""])
        if text not in self._commits:
            self._commits[text] = self._import(text)
        return self._commits[text]

    def _import(self, script: bytes) -> str:
        command = ("-c", "core.ignoreCase=false", "-c", "core.fsync=none", "fast-import", "--quiet", "--done")
        try:
            return self.git(*command, input=script, env=self.variables)
        except GitError as error:
            for name in re.findall(r"fast_import_crash_\d+", str(error)):  # A report, left among the user's files.
                (self.git.dir / name).unlink(missing_ok=True)
            error.args = (re.sub(r"fast-import: dumping.*\n", "", str(error)),)
            raise

    def _quoted(self, path: str) -> bytes:
        name = os.fsencode(self.git.in_repository(path))
        return b'"' + name.replace(b"\\", b"\\\\").replace(b'"', b'\\"').replace(b"\n", b"\\n") + b'"'

    def publish(self, commits: Collection[str], tip: str) -> None:
        """Copy what these commits add to `tip` into the user's repository."""
        self.git("unpack-objects", "-q", input=self.pack([*commits, f"^{tip}"]))

    def pack(self, revisions: Iterable[str]) -> bytes:
        """Those objects of these revisions that only the store has."""
        command = ("pack-objects", "--quiet", "--revs", "--stdout", "--local", "--window=0", "--compression=0")
        return self.git.raw(*command, input="".join(f"{each}\n" for each in revisions).encode(), env=self.variables)

    def merge(self, path: str, base: Entry, ours: Entry, theirs: Entry) -> tuple[Entry, bool]:
        """Both sides' changes to `base`, and whether they fit together. If not, text has git's markers."""
        if base in (ours, theirs) or ours == theirs:
            return (theirs if ours == base else ours), True
        if not ours.startswith("100") or not theirs.startswith("100"):
            return theirs, False
        with self.scratch_file() as merged, self.scratch_file() as original, self.scratch_file() as other:
            for file, entry in ((merged, ours), (original, base), (other, theirs)):
                file.write_bytes(self.read(path, entry))
            labels = ("-L", "the branch", "-L", "before", "-L", "this task")
            try:
                self.git("merge-file", "-q", *labels, str(merged), str(original), str(other))
                fits = True
            except GitError as error:
                if error.code > 127:  # Not a count of conflicts: the file is binary.
                    return theirs, False
                fits = False
            mode = ours if theirs[:6] == base[:6] else theirs
            return self.write(path, merged.read_bytes(), mode), fits


def is_file(top: Path, path: str) -> bool:
    """Whether git could add it: a file or a link, that is not itself reached through a link."""
    file = top / path
    try:
        mode = file.lstat().st_mode
    except FileNotFoundError, NotADirectoryError:
        return False
    is_direct = file.parent.resolve() == (top.resolve() / path).parent
    return is_direct and (stat.S_ISREG(mode) or stat.S_ISLNK(mode))
