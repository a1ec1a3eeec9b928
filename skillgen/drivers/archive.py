"""Closing a change: our gates, then OpenSpec's merge, in one commit."""

import os
import shutil
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from skillgen.drivers import effects, landing, stashing
from skillgen.drivers.ledger import debt_listing
from skillgen.drivers.proposing import bases
from skillgen.drivers.session import Session
from skillgen.engine import messages
from skillgen.engine.assurance import unfinished
from skillgen.engine.events import Archiving
from skillgen.engine.facts import Landed
from skillgen.engine.progress import open_checks
from skillgen.engine.secrets import masked
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Land, some
from skillgen.engine.work import Entry
from skillgen.errors import SkillgenError
from skillgen.openspec.archive import Archive, prepared
from skillgen.plan.edit import set_boxes
from skillgen.repo.change import Change
from skillgen.repo.record import state_in
from skillgen.reports.chat_usage import chat_spending
from skillgen.reports.remarks import stashes
from skillgen.rules import PLAN, RECORD


def archive(change: Change, override: str | None) -> str:
    if override is not None and not override.strip():
        raise SkillgenError("--override needs the user's reason, which is recorded")
    with change.driving(), closing(Session(change)) as session:
        effects.recover(session)
        has_landed = _has_landed(session)
        if not change.folder.exists() and not has_landed and change.project.archived_plan(change.name):
            raise SkillgenError(f"{change.name} is already archived; `{change.helper} status` lists the others")
        if change.plan_file.exists() or not has_landed:  # Otherwise only the clearing up is left.
            _archive(session, override)
        folder, branch = change.state.archiving, session.repository.branch
        _move_the_rest(change.folder, change.root / folder)
        stashed = list(stashes(change))
        change.journal.path.unlink()  # The archived record holds every fact, and the name is free again.
    shutil.rmtree(change.home, ignore_errors=True)
    shutil.rmtree(change.desk, ignore_errors=True)
    state = state_in(change.root / folder / RECORD)
    lines = [f"Archived {change.name} as {folder}, and committed on {branch}; nothing is pushed."]
    lines += [f"Overridden: {reason}" for reason in state.landings[-1].overridden]
    return "\n".join([*lines, *stashed]) + debt_listing(change)


def _has_landed(session: Session) -> bool:
    """An archive that was begun may have been refused by a hook, or made on another branch."""
    folder = session.change.state.archiving
    if not folder:
        return False
    record = f"{folder}/{RECORD}"
    return bool(session.repository.at_tip([record])[record])


def _archive(session: Session, override: str | None) -> None:
    change, now = session.change, session.situation()
    if not change.in_openspec:
        raise SkillgenError(f"{now.layout.plan} is not in openspec/changes/, so OpenSpec cannot archive it")
    if now.state.is_under_way:
        raise SkillgenError(f"a wave of {change.name} is open; finish it first: {change.as_before()}")
    result = prepared(change.root, change.folder, bases=bases(change), reasons=list(_unfinished(now)))
    reasons = [*result.objections, *_objections_of_git(session, result)]
    if reasons and not override:
        advice = f"A person may override that: {change.command('archive', '--override', repr('their reason'))}"
        raise SkillgenError("\n- ".join([f"{change.name} was not archived:", *reasons]) + f"\n{advice}")
    why = masked(override or "") if reasons else ""
    overridden = [reason.removesuffix(f"; run {now.again}") for reason in reasons]  # That may hold a local path.
    landed = Landed("archive", folder=result.destination, override=why, overridden=overridden)
    if now.state.units:  # Held or failed work, which may be only in the store that is about to go.
        stashing.close_wave(session, "had not landed at the archive")
    session.append(Archiving(result.destination))
    message = messages.about(change.config, change.name, "archive")
    spent = chat_spending(change).spent  # The journal, by which the host's history is read, is about to go.
    landing.land_at_once(session, Land(message, landed, _files(session, result), facts=spent, takes_edits=True))


def _unfinished(now: Situation) -> Iterator[str]:
    repository = now.repository
    reasons = list(unfinished(now.state, now.plan, now.config, repository.coverage, repository.documents_digest))
    if now.state.open_notes:
        reasons.insert(0, "a note has not been put into the documents")
    if repository.undone:
        reasons.append(f"the commit of {some(repository.undone)} was undone")
    yield from (f"{reason}; run {now.again}" for reason in reasons)
    if checks := open_checks(now.plan):
        yield f"checks are open under finished tasks, on line {some(checks)} of {now.layout.plan}"


def _objections_of_git(session: Session, result: Archive) -> Iterator[str]:
    git = session.change.git
    if git("check-ignore", git.in_repository(f"{result.destination}/{PLAN}"), check=False):
        yield f"git ignores {result.destination}, so the documents would leave the repository"
    if edits := sorted(session.repository.uncommitted(result.specs)):
        yield f"the commit would include uncommitted edits to {some(edits)}; commit those first"


def _files(session: Session, result: Archive) -> dict[str, Entry]:
    """The documents move with their content, and OpenSpec's specs take the place of the old ones."""
    layout, repository = session.change.layout, session.repository
    files = {layout.record: ""}
    for path, entry in repository.guarded.items():
        if path.startswith(layout.own[0]):
            files |= {path: "", f"{result.destination}/{path.removeprefix(layout.own[0])}": entry}
    plan = repository.plan
    chores = {box.id for chore in plan.left if chore.chore for box in plan.lineage(chore)}
    if chores and not plan.open:
        path = f"{result.destination}/{PLAN}"
        files[path] = session.store.write(path, set_boxes(plan, tick=chores).encode())
    known = repository.at_tip(result.specs)
    for path, content in result.specs.items():
        files[path] = "" if content is None else session.store.write(path, content, known[path])
    return files


def _move_the_rest(folder: Path, destination: Path) -> None:
    """What is no document goes along on the disk, uncommitted."""
    for path in [each for each in folder.rglob("*") if each.is_symlink() or not each.is_dir()]:
        os.renames(path, destination / path.relative_to(folder))
    for empty, _, _ in os.walk(folder, topdown=False):
        os.rmdir(empty)
