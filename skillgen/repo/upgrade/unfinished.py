"""Taking over, once, what 0.1 left under way in a checkout."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from skillgen.engine.events import Assignment, Confirmed, Dispatched, Interrupted, Job, Migrated
from skillgen.engine.facts import Event
from skillgen.files import draft_of, write_atomic
from skillgen.plan.edit import append_tasks, set_boxes
from skillgen.repo import disk, writing
from skillgen.repo.change import Change
from skillgen.repo.store import Store
from skillgen.repo.upgrade.events import Old


class _Wave(NamedTuple):
    start: Old  # Its branch, its commit, and a snapshot of the disk at its dispatch.
    units: dict[str, Old]
    jobs: dict[str, str]  # Each unit's first worker.
    shelves: dict[str, tuple[str, list[str]]]  # The snapshot and the paths of work that blame had taken off the disk.


def take_over(change: Change, store: Store) -> list[Event]:
    """Safe to repeat, until its events are in the journal."""
    history = change.journal.old
    last_job = max((int(job["id"][1:]) for old in history for job in old.get("jobs", ())), default=0)
    if change.branch:  # The checkout is to be left alone.
        return [Migrated(last_job)]
    intents = _intents(history)
    has_landed = "commit" in intents and _finish_commit(change, store, intents["commit"])
    if not has_landed:
        _finish_edits(change, store, intents)
    wave = None if has_landed else _open_wave(history)
    if not wave or change.git.missing([wave.start["tree"]]):
        return [Migrated(last_job)]
    for tree, paths in wave.shelves.values():
        _change_files(store, wave.start["tree"], tree, paths)
    return [*_interrupted(change, store, wave), Migrated(last_job)]


def _intents(history: Sequence[Old]) -> dict[str, Old]:
    """What it had begun when it was killed."""
    intents = {}
    for old in history:
        if old["type"] == "began":
            intents[old["what"]] = old
        elif old["type"] == "ended":
            intents.pop(old["what"], None)
    return intents


def _finish_commit(change: Change, store: Store, intent: Old) -> bool:
    """It moved the branch first, and then ticked the plan on the disk, wrote the record and updated the index."""
    draft, layout = intent["draft"], change.layout
    search = ("rev-list", "-1", f"--grep=Skillgen-Event: {intent['event']['id']}", "HEAD")
    if not change.git(*search):
        return False
    if draft["tick"] or draft["untick"]:
        write_atomic(change.plan_file, set_boxes(change.plan, tick=set(draft["tick"]), untick=set(draft["untick"])))
    record = draft["record_path"] or layout.record
    if entry := store.entries("HEAD", [record])[record]:
        write_atomic(change.root / record, store.read(record, entry))
    writing.unstage(store, [*draft["paths"], record, layout.plan])
    change.read_record()
    return True


def _finish_edits(change: Change, store: Store, intents: dict[str, Old]) -> None:
    if move := intents.get("move"):
        _change_files(store, move["source"], move["target"])
    if rewrite := intents.get("rewrite"):  # A rollback or an archive that reached no commit.
        _change_files(store, rewrite["target"], rewrite["source"])
    if edit := intents.get("edit"):
        tasks = {id: lines for id, lines in edit.get("append", {}).items() if id not in change.plan.by_id}
        if tasks:
            write_atomic(change.plan_file, append_tasks(change.plan, "Follow-up", tasks))
        if edit.get("untick"):  # A tick that the user vouched for is left to them.
            write_atomic(change.plan_file, set_boxes(change.plan, untick=set(edit["untick"])))
    change.read_record()


def _change_files(store: Store, source: str, target: str, paths: Sequence[str] | None = None) -> None:
    """From one snapshot to another, unless the user has deleted those."""
    if not store.git.missing([source, target]):
        edits = store.diff(source, target)
        for path in edits:
            draft_of(store.git.root / path).unlink(missing_ok=True)
        writing.write_files(store, {path: edit for path, edit in edits.items() if paths is None or path in paths})


def _open_wave(history: Sequence[Old]) -> _Wave | None:
    wave = None
    for old in history:
        if old["type"] == "dispatched" and "wave" in old:
            units = {unit["id"]: unit for unit in old["units"]}
            wave = _Wave(old["wave"], units, {job["unit"]: job["id"] for job in old["jobs"]}, {})
        elif old["type"] == "closed":
            wave = None
        elif wave and old["type"] == "failed":
            for id in old["tasks"]:
                wave.units.pop(id, None)
                wave.shelves.pop(id, None)
        elif wave and old["type"] == "shelved":
            for id, paths in old["units"].items():
                wave.shelves[id] = old["tree"], paths or []
    return wave


def _interrupted(change: Change, store: Store, wave: _Wave) -> Iterator[Event]:
    """The wave as a dispatch of today whose jobs were cut short, so that each is retried at no cost."""
    tip, dirty = wave.start["head"], disk.dirty_paths(change.git)
    theirs = store.diff(tip, wave.start["tree"])
    left = [path for path in dirty if path not in theirs]
    jobs, units = [], []
    for id, unit in wave.units.items():
        files = [*unit["files"], *change.layout.named(change.state.tasks[id].claimed, left)]
        units.append(Assignment(id, unit["tasks"], "", files, unit["open_ended"]))
        jobs.append(Job(wave.jobs[id], "worker", unit["tasks"], unit=id))
    listing = disk.save_dirty(change.home, {path: mark for path, mark in dirty.items() if path in theirs})
    yield Confirmed([], wave.start["branch"], tip)
    yield Dispatched(jobs, units, tip, dirty=listing)
    yield from (Interrupted(job.id, "skillgen was upgraded while it was under way") for job in jobs)
