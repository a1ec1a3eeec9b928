"""What a room copies from the git folder of the user's repository, or of one of its submodules."""

import os
import shutil
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

from skillgen.rooms.plumbing import call_git
from skillgen.rooms.settings import Setting, quoted, read_settings, room_config

_REFS = ("refs/heads", "refs/tags", "refs/remotes", "refs/replace", "refs/notes")
_FILTER_KEYS = ("git-crypt", "crypt")  # Where git-crypt and transcrypt keep what their filters need.


class Source:
    """Each fact is read once, when it is first needed."""

    def __init__(self, top: Path, stores: Sequence[Path] = ()) -> None:
        self.top = top
        found = call_git(top, ["rev-parse", "--path-format=absolute", "--git-dir", "--git-common-dir"])
        self._git_dir, self._common = map(Path, found.split("\n"))
        self._objects = [self._common / "objects", *stores]
        self._submodules: dict[str, Source] = {}

    def submodule(self, path: str) -> Source | None:
        """None if the user has not checked it out."""
        top = self.top / path
        if not (top / ".git").exists():
            return None
        if path not in self._submodules:
            self._submodules[path] = Source(top)
        return self._submodules[path]

    def has_commit(self, commit: str) -> bool:
        return bool(call_git(self.top, ["rev-parse", "--quiet", "--verify", f"{commit}^{{commit}}"], check=False))

    def has_hook(self, name: str) -> bool:
        for key, value in self._settings:
            if key.startswith("hook.") and key.endswith(".event") and value == name:
                return True
        return os.access(self._hooks / name, os.X_OK)

    def hook_paths(self) -> list[str]:
        """The files and folders of the work tree that hooks consist of. Git may not track them."""
        targets = [self._hooks, *(path.resolve() for path in self._copied_hooks)]
        return [path for path in map(self._in_work_tree, targets) if path and path != "."]

    def write_to(self, git_dir: Path) -> None:
        """Fill a room's git folder, which holds nothing yet but objects."""
        for name, content in self._files.items():
            path = git_dir / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content)
        (git_dir / "hooks").mkdir()
        for hook in self._copied_hooks:
            self._copy_hook(hook, git_dir)
        for name in _FILTER_KEYS:
            if (self._git_dir / name).is_dir():
                shutil.copytree(self._git_dir / name, git_dir / name)

    def _copy_hook(self, hook: Path, git_dir: Path) -> None:
        copy = git_dir / "hooks" / hook.name
        target = hook.resolve()
        inside = self._in_work_tree(target)
        if inside:
            copy.symlink_to(git_dir.parent / inside)
        elif hook.is_symlink():
            copy.symlink_to(target)
        elif hook.is_dir():
            shutil.copytree(hook, copy, ignore_dangling_symlinks=True)
        else:
            shutil.copy(hook, copy)

    def _in_work_tree(self, path: Path) -> str | None:
        if path.is_relative_to(self.top) and not path.is_relative_to(self._common):
            return path.relative_to(self.top).as_posix()
        return None

    @cached_property
    def _settings(self) -> list[Setting]:
        return read_settings(self.top)

    @cached_property
    def _hooks(self) -> Path:
        chosen = dict(self._settings).get("core.hookspath")
        if chosen is None:
            return self._common / "hooks"
        return (self.top / os.path.expanduser(chosen)).resolve()

    @cached_property
    def _copied_hooks(self) -> list[Path]:
        if not self._hooks.is_relative_to(self._common) or not self._hooks.is_dir():
            return []
        return [path for path in self._hooks.iterdir() if path.suffix != ".sample"]

    def _hooks_setting(self) -> str:
        if "core.hookspath" not in dict(self._settings):
            return ""
        if self._hooks.is_relative_to(self._common):
            return ".git/hooks"
        return self._in_work_tree(self._hooks) or str(self._hooks)

    @cached_property
    def _files(self) -> dict[str, bytes]:
        refs = call_git(self.top, ["for-each-ref", "--format=%(objectname) %(refname)", *_REFS])
        texts = {
            "config": room_config(self._settings, self._common, self._hooks_setting()),
            "packed-refs": f"{refs}\n".lstrip(),
            "objects/info/alternates": "".join(f"{quoted(str(folder))}\n" for folder in self._objects),
        }
        files = {name: os.fsencode(text) for name, text in texts.items()}
        originals = {
            name: self._common / name for name in ("shallow", "info/exclude", "info/attributes", "info/grafts")
        }
        originals["info/sparse-checkout"] = self._git_dir / "info/sparse-checkout"
        return files | {name: path.read_bytes() for name, path in originals.items() if path.is_file()}

    @cached_property
    def layout(self) -> bytes:
        """The settings that decide which files a checkout has, and how they are written."""
        prefixes = ("core.sparse", "core.autocrlf", "core.eol", "core.symlinks", "filter.")
        settings = [setting for setting in self._settings if setting.key.startswith(prefixes)]
        return ascii([settings, self._files.get("info/sparse-checkout"), self._files.get("info/attributes")]).encode()
