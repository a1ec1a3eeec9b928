"""One change in one checkout: where its files are, and its journal under the lock."""

import os
import re
import shlex
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING

from skillgen import vendored
from skillgen.config import Config, config_at
from skillgen.errors import SkillgenError
from skillgen.files import digest
from skillgen.project import CONFIG, find_project, plan_path, read_plan, shown
from skillgen.repo.git import Git
from skillgen.repo.lock import locked
from skillgen.rules import PLAN, RECORD
from skillgen.run.core.state import State
from skillgen.run.journal import Journal, read_record

if TYPE_CHECKING:
    from skillgen.plan.model import Plan
    from skillgen.run.checkout import GitCheckout


class Change:
    def __init__(self, argument: str) -> None:
        self.plan_file = plan_path(argument)
        self.folder = self.plan_file.parent
        self.project = find_project(self.folder)
        if not self.folder.exists() and self.folder.parent == find_project().changes:
            self.project = find_project()
        self.root = self.project.root
        self.git = Git(self.root)
        self.helper = vendored.helper()
        # Only OpenSpec's folders are known to hold nothing but the change.
        self.in_openspec = self.folder.parent == self.project.changes and self.plan_file.name == PLAN
        self.name = self.folder.name if self.plan_file.name == PLAN else self.plan_file.stem
        self.argument = shlex.quote(self.name if self.in_openspec and not self.git.prefix else self._location())
        self.record_file = self.folder / (RECORD if self.plan_file.name == PLAN else f"{self.name}.{RECORD}")
        self.plan_path, self.record_path = self.relative(self.plan_file), self.relative(self.record_file)
        self.own = [f"{self.relative(self.folder)}/"] if self.in_openspec else [self.plan_path, self.record_path]
        self.config_path = self.relative(self.project.home / CONFIG)
        self.slug = re.sub(r"[^\w-]", "-", self.name)[:80]
        self.key = f"{self.slug}-{digest(self.git.prefix, self.plan_path)[:4]}"
        self._parsed: tuple[bytes, Plan] | None = None
        self._committed: dict[str, Plan | None] = {}

    def _location(self) -> str:
        """An agent's shell may start at the top of the repository, where a subproject's names mean nothing."""
        return (self.folder if self.plan_file.name == PLAN else self.plan_file).as_posix()

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def command(self, verb: str, *words: str) -> str:
        return " ".join([self.helper, verb, self.argument, *words])

    def again(self, phase: str = "apply") -> str:
        return self.command("next") if phase == "apply" else self.command("next", "--phase", phase)

    @cached_property
    def config(self) -> Config:
        return config_at(self.project.home)

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.git.ours / f"{self.key}.jsonl", self.record_file)

    def retire_journal(self) -> None:
        """It is that of an earlier change of this name, whose notes, approvals and waves are not this one's."""
        if self.journal.path.exists():
            self.journal.path.replace(self.journal.path.with_suffix(".old"))
            del self.journal

    def _archived_elsewhere(self) -> bool:
        for path in self.project.changes.glob(f"archive/*-{self.slug}/{RECORD}") if self.in_openspec else ():
            archived = {each["id"]: each.get("what") for each in read_record(path)}
            ours = {each["id"] for each in self.state.shared}
            if ours & archived.keys() and "archive" in map(archived.get, archived.keys() - ours):
                brought_back = any(each["id"] in archived for each in read_record(self.record_file))
                return not brought_back and not self.state.intents  # An intent is our own archive, cut short.
        return False

    @property
    def state(self) -> State:
        return self.journal.state

    @cached_property
    def checkout(self) -> GitCheckout:
        from skillgen.run.checkout import GitCheckout

        return GitCheckout(self.git)

    @property
    def plan(self) -> Plan:
        """As it is on disk now."""
        from skillgen.plan.reader import parse_plan

        if not self.plan_file.exists():
            self.refuse_store()
        try:
            content = read_plan(self.plan_file)
            if not self._parsed or self._parsed[0] != content:
                self._parsed = content, parse_plan(content, path=shown(self.plan_file), depth=self.project.depth)
        except SkillgenError as error:
            if wave := self.state.wave:
                lost = shlex.quote(shown(self.plan_file if any(self.folder.glob("*.md")) else self.folder))
                command = f"git restore --overlay --source={wave.tree[:12]} -- {lost}"
                error.args = (f"{error}\nIt was sound when the wave began. To get that version back: {command}",)
            raise
        return self._parsed[1]

    def plan_at(self, commit: str) -> Plan | None:
        """`commit` is a hash, not a name, as the answer is remembered."""
        from skillgen.plan.reader import read

        if commit not in self._committed:
            self._committed[commit] = read(self.git.file_at(commit, self.plan_path), self.project.depth).plan
        return self._committed[commit]

    def require_folder(self) -> None:
        if not self.folder.is_dir():
            raise SkillgenError(f"there is no change {self.name}; `{self.helper} status` lists them")

    def refuse_store(self, elsewhere: str = "") -> None:
        config = self.root / "openspec/config.yaml"
        pointer = config.is_file() and re.search(rb"(?m)^store:[ \t]*([^\s#]+)", config.read_bytes())
        if elsewhere or (pointer and not self.project.changes.is_dir()):
            where = elsewhere or f"the store {pointer and pointer[1].decode(errors='replace')}"
            raise SkillgenError(
                f"OpenSpec keeps this project's changes in {where}, where a tick cannot share a commit with the code; "
                "to use skillgen, remove the `store` setting and run `openspec init` here"
            )

    def desk_file(self, name: str) -> Path:
        """A place for a brief or a log, in a folder that git ignores and anyone may delete between waves."""
        folder = self.root / ".skillgen" / self.slug
        folder.mkdir(parents=True, exist_ok=True)
        ignore = folder.parent / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")
        return folder / name

    @contextmanager
    def lock(self) -> Iterator[None]:
        with locked(self.git.ours / "lock") as descriptor:
            self.git.lock = descriptor
            vars(self).pop("journal", None)  # Another helper may have written while we waited.
            try:
                if self._archived_elsewhere():
                    self.retire_journal()
                yield
            finally:
                self.git.lock = None
