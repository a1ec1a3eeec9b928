"""The branch and the checkout at one moment, as the engine reads them. Each fact is read when it is first needed."""

import os
from collections.abc import Collection, Mapping, Sequence
from functools import cached_property
from pathlib import Path

from skillgen.config.detect import has_tests
from skillgen.engine.work import Entry, Trial
from skillgen.errors import SkillgenError
from skillgen.openspec.coverage import Coverage
from skillgen.plan.model import Plan, PlanError
from skillgen.plan.paths import is_named_by, owns
from skillgen.plan.reader import parse_plan
from skillgen.repo import disk, drafts
from skillgen.repo.change import Change
from skillgen.repo.shell import tail
from skillgen.repo.store import Store, is_file
from skillgen.repo.writing import export
from skillgen.rooms.pool import Rooms
lazy from skillgen.openspec.deltas import stacked_on

_OUTPUT_SHOWN = 1200


class GitRepository:
    def __init__(self, change: Change, store: Store, rooms: Rooms) -> None:
        self.change, self.store, self.rooms = change, store, rooms
        self.tip, self.branch = change.git.position(change.branch)
        self._entries: dict[str, Entry] = {}
        self._uncommitted: dict[str, Entry | None] = {}
        self._marks: dict[str, str] = {}  # Of each of those files, from before it was read.
        if change.branch:
            export(store, store.under(self.tip, [*change.layout.own, "openspec"]), change.home / "view")
        self.record = change.read_record(self.tip)

    @cached_property
    def plan(self) -> Plan:
        return self.change.plan

    @cached_property
    def is_hooked(self) -> bool:
        return self.rooms.has_hook("pre-commit")

    @cached_property
    def has_tests(self) -> bool:
        return has_tests(self.change.root)

    @cached_property
    def _committed(self) -> dict[str, Entry]:
        """The change's own files and the config, at the tip."""
        layout = self.change.layout
        return self.store.under(self.tip, [*layout.own, layout.config, *self.change.state.created])

    @cached_property
    def _edited(self) -> dict[str, Entry]:
        """The documents and the config where the disk differs from the tip."""
        change, layout = self.change, self.change.layout
        created = [path for path in change.state.created if path not in self._committed]
        dirty = disk.dirty_paths(change.git, [layout.config]) if change.branch else self._dirty_nearby
        paths = [path for path in dirty if self._is_document(path) or path in created]
        if layout.config in dirty or layout.config not in self._committed or change.branch:
            paths.append(layout.config)
        is_unlisted = layout.plan not in self._committed and layout.plan not in paths and change.plan_file.exists()
        if is_unlisted or dirty.get(layout.plan) == disk.UNTRACKED:
            paths += self._unlisted_plan()
        captured = self.store.capture({path: self._committed.get(path, "") for path in paths})
        return {path: entry for path, entry in captured.items() if entry != self._committed.get(path, "")}

    @cached_property
    def _nearby(self) -> set[str]:
        """What every decision looks at: the documents, the config and the work. Git answers for all as quickly."""
        layout, state = self.change.layout, self.change.state
        work = {path for unit in state.units.values() for path in unit.work.edits}
        return {*layout.own, layout.config, *state.created, *work}

    @cached_property
    def _dirty_nearby(self) -> dict[str, str]:
        return disk.dirty_paths(self.change.git, self._nearby)

    def _unlisted_plan(self) -> list[str]:
        """A plan can lie among a host's files, which are otherwise passed over."""
        git, plan = self.change.git, self.change.layout.plan
        if git("check-ignore", "--", git.in_repository(plan), check=False):
            raise SkillgenError(f"git ignores {plan}, so no tick can be committed; take it out of .gitignore")
        return [plan]

    def _is_document(self, path: str) -> bool:
        layout = self.change.layout
        if path == layout.record or not owns(layout.own, path):
            return False
        return path in self._committed or path == layout.plan or path.endswith((".md", "/.openspec.yaml"))

    @cached_property
    def guarded(self) -> dict[str, Entry]:
        config = self.change.layout.config
        files = self._committed | self._edited
        return {path: entry for path, entry in files.items() if entry and (path == config or self._is_document(path))}

    @property
    def documents(self) -> dict[str, Entry]:
        """One that a task names is that task's work, and lands only with it."""
        layout = self.change.layout
        named = [file for unit in self.change.state.units.values() if unit.on_disk for file in unit.files]
        left_out = {layout.config, *layout.named(named, self._edited)}
        return {path: entry for path, entry in self._edited.items() if path not in left_out}

    @cached_property
    def documents_digest(self) -> str:
        return self.change.documents_digest()

    @cached_property
    def undone(self) -> list[str]:
        gone = [landing for landing in self.record.undone if not self._was_brought_back(landing.id)]
        landed = {tick.task for landing in gone for tick in landing.ticks}
        ticked = [id for id, task in self.plan.tasks.items() if task.done and id in landed]
        unrecorded = [id for id in ticked if id not in self.change.state.ticks]
        return [id for id in unrecorded if id not in self._ticked_at_tip]  # A squash may have left only the record out.

    def _was_brought_back(self, landing: str) -> bool:
        """As from the archive: the tip no longer has the change, but the landing's commit is on the branch."""
        if self._committed.get(self.change.layout.plan):
            return False
        return bool(self.change.git("rev-list", "-1", "--fixed-strings", f"--grep={landing}", self.tip))

    @cached_property
    def _ticked_at_tip(self) -> Collection[str]:
        path = self.change.layout.plan
        content = self.store.read(path, self._committed.get(path, ""))
        try:
            return parse_plan(content, depth=self.change.project.depth).ticked
        except PlanError:
            return ()

    @property
    def has_unlanded_facts(self) -> bool:
        return self.record.has_uncommitted or bool(self.record.pending(self.change.journal))

    @cached_property
    def dirty(self) -> dict[str, str]:
        return {} if self.change.branch else disk.dirty_paths(self.change.git)

    def dirty_then(self, name: str) -> dict[str, str]:
        return disk.load_dirty(self.change.home, name)

    def at_tip(self, paths: Collection[str]) -> dict[str, Entry]:
        self._entries |= self.store.entries(self.tip, [path for path in paths if path not in self._entries])
        return {path: self._entries[path] for path in paths}

    def has_path(self, name: str) -> bool:
        if not self.change.branch and os.path.lexists(self.change.root / name):
            return True
        return any(is_named_by(path, name) for path in self._tracked)

    @cached_property
    def _tracked(self) -> list[str]:
        return self.change.git("ls-tree", "-rz", "--name-only", "--full-tree", self.tip).split("\0")

    def uncommitted(self, paths: Collection[str]) -> dict[str, Entry]:
        unseen = {path for path in paths if path not in self._uncommitted}
        if unseen and not self.change.branch:
            # The engine asks about one unit after another, and git answers for all of them as quickly.
            work = {path for unit in self.change.state.units.values() for path in unit.work.edits}
            unseen |= work - self._uncommitted.keys()
            self._marks |= {path: disk.mark_of(self.change.root / path) for path in unseen}
            self._uncommitted |= dict.fromkeys(unseen) | self._look_at(unseen)
        return {path: entry for path in paths if (entry := self._uncommitted.get(path)) is not None}

    def _look_at(self, paths: Collection[str]) -> dict[str, Entry]:
        git = self.change.git
        dirty = self._dirty_nearby if self._nearby.issuperset(paths) else disk.dirty_paths(git, paths)
        known = self.at_tip(paths)
        ignored = [path for path in paths if not known[path] and is_file(git.top, git.in_repository(path))]
        return self.from_disk([path for path in paths if path in dirty or path in ignored], dirty, keep=False)

    def from_disk(self, paths: Collection[str], dirty: Mapping[str, str], *, keep: bool) -> dict[str, Entry]:
        """A file that was taken out of git counts as deleted, though it stays on the disk."""
        gone = [path for path in paths if dirty.get(path) == disk.UNTRACKED]
        known = self.at_tip([path for path in paths if path not in gone])
        return self.store.capture(known, keep=keep) | dict.fromkeys(gone, "")

    def note_captured(self, entries: Mapping[str, Entry]) -> None:
        """These uncommitted files have just been read, so `uncommitted` need not read them again."""
        self._uncommitted |= entries
        self._marks |= {path: self.dirty[path] for path in entries}

    def forget_disk(self) -> None:
        """What was read of a file is kept if the file has not been written since."""
        for name in ("dirty", "_dirty_nearby"):
            vars(self).pop(name, None)
        untouched = [path for path, mark in self._marks.items() if disk.mark_of(self.change.root / path) == mark]
        self._uncommitted = {path: self._uncommitted[path] for path in untouched if path in self._uncommitted}

    def ignored(self, patterns: Sequence[str], since: float) -> list[str]:
        return disk.ignored_paths(self.change.git, patterns, since)

    @cached_property
    def coverage(self) -> Coverage:
        return self.change.coverage()

    @cached_property
    def open_elsewhere(self) -> list[str]:
        return self.change.open_elsewhere()

    @cached_property
    def stacked_on(self) -> list[str]:
        return stacked_on(self.change.view, self.change.name) if self.change.in_openspec else []

    def commit(self, trial: Trial) -> str:
        return self.store.commit(trial.tip, drafts.files_of(self.change, self.store, self.plan, trial))

    def output(self, log: str) -> str:
        return tail(Path(log), _OUTPUT_SHOWN)
