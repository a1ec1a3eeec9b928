"""Giving a change up. What has landed stays, and what has not goes to a stash."""

import shutil
from collections.abc import Iterator
from contextlib import closing, suppress

from skillgen.drivers import effects, landing, stashing
from skillgen.drivers.session import Session
from skillgen.engine import messages
from skillgen.engine.debt import still_open
from skillgen.engine.facts import Landed
from skillgen.engine.state import State
from skillgen.engine.steps import Land, some
from skillgen.engine.work import Edit
from skillgen.errors import SkillgenError
from skillgen.plan.model import PlanError
from skillgen.plan.paths import owns
from skillgen.repo.change import Change, active_or_archived
from skillgen.reports.remarks import stashes


def abandon_change(name: str) -> str:
    """Given a change's name or path. It returns what the user should be told."""
    change = Change(name)
    if active_or_archived(name).is_archived and not change.journal.events:
        raise SkillgenError(f"{change.name} is archived, and its specs are merged; propose a change that undoes it")
    with change.driving(), closing(Session(change)) as session:
        effects.recover(session)
        state = change.state
        committed = session.store.under(session.repository.tip, change.layout.own)
        is_on_disk = any((change.root / path).exists() for path in change.layout.own)
        if not (committed or is_on_disk or change.journal.events):
            raise SkillgenError(f"there is no change {change.name}; `{change.helper} status` lists them")
        if not change.in_openspec and is_on_disk and not change.record.lines and not change.journal.events:
            _require_plan(change)
        if state.units or state.pending("apply"):
            stashing.close_wave(session, "was abandoned")
        _stash_documents(session)
        lines = [f"Abandoned {change.name}.", *stashes(change)]
        if committed:
            message = messages.about(change.config, change.name, "abandon the change")
            landing.land_at_once(session, Land(message, Landed("abandon"), dict.fromkeys(committed, "")))
            lines.append(f"Removed by the commit {session.repository.tip[:10]}; `git revert` of that brings it back.")
        lines += [*_what_stays(state), *_clear_folder(change)]
        change.journal.path.unlink(missing_ok=True)
    shutil.rmtree(change.home, ignore_errors=True)
    shutil.rmtree(change.desk_file("log").parent)
    return "\n".join(lines)


def _require_plan(change: Change) -> None:
    """Any file can be named, and a slip must not remove one."""
    try:
        _ = change.plan
    except PlanError:
        raise SkillgenError(f"{change.layout.plan} does not read as a plan, so it was left alone") from None


def _stash_documents(session: Session) -> None:
    """With them goes an uncommitted edit to any other file of the change that git tracks, such as the record."""
    repository, layout = session.repository, session.change.layout
    files = {path: entry for path, entry in repository.documents.items() if owns(layout.own, path)}
    record = repository.at_tip([layout.record])
    if (on_disk := session.store.capture(record)) != record:
        files |= on_disk
    known = repository.at_tip(files)
    edits = {path: Edit(entry, known[path]) for path, entry in files.items()}
    stashing.stash(session, "its documents were abandoned", files, edits, [])


def _what_stays(state: State) -> Iterator[str]:
    if landed := [tick.task for wave in state.waves for tick in wave.ticks]:
        yield f"The code of {some(landed)} has landed, and stays."
    if debts := still_open([state]):
        yield f"Its debt is no longer listed: {some(list(debts))}."


def _clear_folder(change: Change) -> Iterator[str]:
    """A file that is no document was never ours to take."""
    if not change.in_openspec:
        return
    for folder, _, _ in change.folder.walk(top_down=False):
        with suppress(OSError):
            folder.rmdir()
    left = [change.relative(path) for path in sorted(change.folder.rglob("*")) if not path.is_dir()]
    if left:
        yield f"Left on the disk, since git does not track it and it is no document: {some(left)}"
