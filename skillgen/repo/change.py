"""One change in one checkout: where its files are, and what its record and journal say."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from skillgen import vendored
from skillgen.config import Config, config_at
from skillgen.engine.events import Moving, Published
from skillgen.engine.facts import Event, Fact, Landed
from skillgen.engine.fold import apply, fold
from skillgen.engine.ownership import Layout
from skillgen.engine.state import State
from skillgen.errors import SkillgenError
from skillgen.files import digest, quoted, write_atomic
from skillgen.project import CONFIG, change_name, find_project, plan_path, read_plan, shown, undated
from skillgen.repo.git import Git
from skillgen.repo.journal import Journal, stamped
from skillgen.repo.lock import is_locked, locked
from skillgen.repo.record import Record, record_in
from skillgen.rules import PLAN, RECORD
lazy from skillgen.engine.leftovers import skipped_tasks
lazy from skillgen.openspec.coverage import Coverage
lazy from skillgen.openspec.documents import documents_digest, refuse_store
lazy from skillgen.openspec.settings import Settings
lazy from skillgen.plan.model import Plan
lazy from skillgen.plan.reader import parse_plan
lazy from skillgen.plan.specs import Requirement, delta_requirements
lazy from skillgen.repo.upgrade.digests import Present, translate


class Change:
    """With `branch`, the change as that branch has it, and the user's checkout is neither read nor written."""

    def __init__(self, argument: str, branch: str | None = None, view: Path | None = None) -> None:
        plan = plan_path(argument)
        self.project = find_project(plan.parent)
        if not plan.parent.exists() and plan.parent.parent == find_project().changes:
            self.project = find_project()
        self.root = self.project.root
        self.git = Git(self.root)
        self.branch = branch
        self.helper = vendored.helper()
        self.is_archived = plan.parent.parent == self.project.changes / "archive" and plan.name == PLAN
        self.name = undated(plan.parent.name) if self.is_archived else change_name(plan)
        # Only OpenSpec's folders are known to hold nothing but the change.
        self.in_openspec = plan == self.project.changes / self.name / PLAN and self.name != "archive"
        self.argument = quoted(self._argument(plan))
        self.layout = self._layout(plan)
        self.slug = re.sub(r"[^\w-]", "-", self.name)[:80]
        self.key = f"{self.slug}-{digest(self.git.prefix, self.layout.plan)[:4]}"
        self.home = self.git.ours / self.key  # For what goes with the journal.
        # Where documents are read.
        self.view = (view or self.home / "view") / self.git.prefix if branch else self.root
        self.desk = self.home / "desk" if branch else self.root / ".skillgen" / self.slug
        self.plan_file, self.record_file = self.view / self.layout.plan, self.view / self.layout.record
        self.folder = self.plan_file.parent
        self.verb = "next"  # With its flags, the command that carries apply on.
        self.flags: list[str] = []
        self._parsed: tuple[bytes, Plan] | None = None
        self._planned: tuple[Plan, list[str], Plan] | None = None
        self._record: Record | None = None
        self._record_tip = ""
        self._state: State | None = None
        self._applied = 0
        self._untranslated = ""  # A tip against which the digests of format 1 have yet to be read.

    def _argument(self, plan: Path) -> str:
        """An agent's shell may start at the top of the repository, where a subproject's names mean nothing."""
        if not self.git.prefix and (self.in_openspec or self.project.is_found_by_name(plan)):
            return self.name
        return (plan.parent if plan.name == PLAN else plan).as_posix()

    def _layout(self, plan: Path) -> Layout:
        record = plan.with_name(RECORD if plan.name == PLAN else f"{self.name}.{RECORD}")
        plan_path, record_path = self.relative(plan), self.relative(record)
        own = [f"{self.relative(plan.parent)}/"] if self.in_openspec else [plan_path, record_path]
        return Layout(plan_path, record_path, self.relative(self.project.home / CONFIG), own)

    def relative(self, path: Path) -> str:
        return Path(os.path.relpath(path, self.root)).as_posix()

    def command(self, verb: str, *words: str) -> str:
        return " ".join([self.helper, verb, self.argument, *words])

    def again(self, phase: str = "apply") -> str:
        return self.command(self.verb, *self.flags) if phase == "apply" else self.command("next", "--phase", phase)

    def as_before(self) -> str:
        """`again`, for a command other than the driver, which is not given its flags."""
        return self.command("next", *self.state.narrowed)

    @cached_property
    def config(self) -> Config:
        return config_at(self.project.home)

    @property
    def room_config(self) -> Config:
        """Hooks and `reproduce` use rooms without asking anything, so `setup` is left out until it is approved."""
        config = self.config
        if not config.setup or config.confirm == "never" or config.setup in self.state.confirmed:
            return config
        return replace(config, setup=None)

    @property
    def plan(self) -> Plan:
        """As it is now, less the tasks that no worker gets."""
        whole = self.whole_plan
        skipped = skipped_tasks(whole, self.state)
        if not self._planned or self._planned[:2] != (whole, skipped):
            self._planned = whole, skipped, whole.skipping(skipped)
        return self._planned[2]

    @property
    def whole_plan(self) -> Plan:
        if not self.plan_file.exists():
            refuse_store(self.root)
        content = read_plan(self.plan_file)
        if not self._parsed or self._parsed[0] != content:
            self._parsed = content, parse_plan(content, path=shown(self.plan_file), depth=self.project.depth)
        return self._parsed[1]

    def documents_digest(self) -> str:
        """Of the documents' words, apart from ticks and line ends."""
        return documents_digest(self.folder, *self._documents)

    @property
    def _documents(self) -> list[str]:
        return [] if self.in_openspec or self.is_archived else [self.plan_file.name]

    def requirements(self) -> list[Requirement]:
        return delta_requirements(self.folder) if self.in_openspec or self.is_archived else []

    def coverage(self) -> Coverage:
        return Coverage(self.plan, self.requirements())

    def open_elsewhere(self) -> list[str]:
        """The other lists of tasks that OpenSpec tracks for this change, if they have an open box."""
        return Settings(self.view, self.folder).open_elsewhere() if self.in_openspec else []

    def require_folder(self) -> None:
        if not self.folder.is_dir():
            raise SkillgenError(f"there is no change {self.name}; `{self.helper} status` lists them")

    def desk_file(self, name: str) -> Path:
        """A place for a brief or a log, in a folder that git ignores and anyone may delete between waves."""
        self.prepare_desk()
        return self.desk / name

    def prepare_desk(self) -> None:
        self.desk.mkdir(parents=True, exist_ok=True)
        ignore = self.desk.parent / ".gitignore"
        if not ignore.exists() or not ignore.stat().st_size:
            ignore.write_text("*\n")

    @cached_property
    def journal(self) -> Journal:
        return Journal(self.git.ours / f"{self.key}.jsonl")

    @property
    def record(self) -> Record:
        return self._record or self.read_record()

    def read_record(self, tip: str = "") -> Record:
        """`tip` is the id of the branch's commit, if the caller knows it."""
        if tip and tip == self._record_tip and self._record:
            committed, _ = self._record.contents
        else:
            self._record_tip = tip
            tip = tip or (f"refs/heads/{self.branch}" if self.branch else "HEAD")
            name = f"{tip}:{self.git.in_repository(self.layout.record)}"
            committed = self.git.raw("cat-file", "--filters", name, check=False)
        on_disk = committed if self.branch or not self.record_file.is_file() else self.record_file.read_bytes()
        if not self._record or self._record.contents != (committed, on_disk):
            self._record, self._state = Record(shown(self.record_file), committed, on_disk), None
        self._untranslated = tip
        return self._record

    @property
    def state(self) -> State:
        record, events = self.record, self.journal.events
        if not self._state:
            try:
                self._state = fold(record.history(self.journal))
            except LookupError, ValueError:
                raise SkillgenError(
                    f"{shown(self.journal.path)} is damaged; delete it. What has landed and what is on the disk stay"
                ) from None
        else:
            for event in events[self._applied :]:
                apply(self._state, event)
        self._applied = len(events)
        if self._untranslated and (self.journal.old or record.has_old_digests):
            self._translate(self._state, self._untranslated)
        self._untranslated = ""
        return self._state

    def _translate(self, state: State, tip: str) -> None:
        plan = None
        with suppress(SkillgenError):  # A plan may be unwritten, or half written, while its design is approved.
            plan = self.whole_plan
        translate(state, Present(self.git, tip, self.view, self.folder, self._documents), plan)

    def append(self, *events: Event) -> list[Event]:
        return self.journal.append(events)

    def write_record(self, *more: Fact) -> None:
        """Put every fact in the record on the disk, for the user or a later landing to commit."""
        pending = self.read_record().pending(self.journal)
        write_atomic(self.record_file, self.record.text([*pending, *map(stamped, more)]))
        if pending:
            self.append(Published([fact.id for fact in pending]))
        self.read_record()

    def forget_run(self) -> None:
        """The journal is that of an earlier change of this name, whose notes and approvals are not this one's."""
        if self.journal.path.exists():
            self.journal.path.replace(self.journal.path.with_suffix(".old"))
        del self.journal
        self._state = None

    @property
    def run_lock(self) -> Path:
        """Held by `run` for as long as it goes on."""
        return self.home / "run.lock"

    @contextmanager
    def driving(self, *, is_run: bool = False) -> Iterator[None]:
        """One process at a time decides for a change. Reports, notes and other changes never wait for it."""
        if not is_run and is_locked(self.run_lock):
            raise SkillgenError(f"`{self.command('run')}` is at work on this change; wait for it, or stop it")
        with locked(self.home / "driver.lock") as descriptor:
            self.git.lock = descriptor
            try:
                self.journal.read_more()
                self._record = None
                if self._was_archived_elsewhere():
                    self.forget_run()
                yield
            finally:
                self.git.lock = None

    def _was_archived_elsewhere(self) -> bool:
        if not self.in_openspec:
            return False
        for path in self.project.changes.glob(f"archive/*-{self.slug}/{RECORD}"):
            archived = record_in(path)
            ours = {event.landing if isinstance(event, Moving) else event.id for event in self.journal.events}
            closed = [each.id for each in archived.events if isinstance(each, Landed) and each.what == "archive"]
            if closed and ours & archived.lines.keys() and ours.isdisjoint(closed):
                return archived.lines.keys().isdisjoint(self.record.lines)  # Or else the user has brought it back.
        return False


def active_or_archived(argument: str) -> Change:
    """For commands that only read. An active change comes before an archived one of the same name."""
    change = Change(argument)
    if change.in_openspec and not any(change.folder.glob("*.md")):
        archived = change.project.archived_plan(change.name)
        if archived:
            return Change(str(archived))
    return change
