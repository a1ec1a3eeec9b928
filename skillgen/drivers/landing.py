"""The only way in which the helper commits: waves, verdicts, documents, rollback and archive alike."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from skillgen.drivers import hooks
from skillgen.drivers.session import Session
from skillgen.engine.events import Agreed, Moved, Moving, Published
from skillgen.engine.facts import Fact
from skillgen.engine.guards import agreement
from skillgen.engine.stages import changed_meanwhile
from skillgen.engine.state import State
from skillgen.engine.steps import Land, some
from skillgen.engine.work import Edit, Entry
from skillgen.errors import SkillgenError
from skillgen.plan.edit import append_tasks, set_boxes
from skillgen.repo import drafts, writing
from skillgen.repo.git import Position
from skillgen.repo.journal import stamped
from skillgen.repo.repository import GitRepository
from skillgen.rules import RECORD

TRAILER = "Skillgen-Event"
_ATTRIBUTES = f"{RECORD} merge=union\n"  # Git's own driver, with which two branches' facts merge by themselves.


def land(session: Session, step: Land) -> bool:
    """False if the branch, the documents or the work changed meanwhile, so that it has to be decided again."""
    change = session.change
    basis = _basis(session.repository)
    start = basis.position
    pending = change.record.pending(change.journal)
    facts = _stamped([step.landed, *step.facts], change.journal.latest)
    files = _formatted(session, start, _files(session, step, [*pending, *facts]), step)
    commit = _commit(session, start, files, f"{step.message}\n\n{TRAILER}: {facts[0].id}\n")

    session.forget()
    if _basis(session.repository) != basis or _is_overtaken(session, step):
        return False
    edits = _edits_on_disk(session, step, files)
    carried = [fact.id for fact in pending]
    moving = Moving(commit, facts[0].id, start.branch, list(step.units), carried, edits, step.checked)
    _move(session, start, moving, f"commit: {step.message.splitlines()[0]}")
    return conclude(session, moving, facts)


class _Basis(NamedTuple):
    """What a commit was made from. It may land only while all of this is unchanged."""

    position: Position
    guarded: Mapping[str, Entry]
    record: tuple[bytes, bytes]


def _basis(repository: GitRepository) -> _Basis:
    return _Basis(Position(repository.tip, repository.branch), repository.guarded, repository.record.contents)


def _stamped(facts: Sequence[Fact], after: float) -> list[Fact]:
    found: list[Fact] = []
    for fact in facts:
        found.append(stamped(fact, found[-1].at if found else after))
    return found


def _move(session: Session, start: Position, moving: Moving, reason: str) -> None:
    session.append(moving)
    try:
        if session.change.branch:
            writing.move_other_branch(session.change.git, start, moving.commit, reason)
        else:
            writing.move_branch(session.store, start, moving.commit, moving.edits, reason)
    except SkillgenError:  # After Ctrl-C the child may still be at work, so that is left to the next call.
        conclude(session, moving)
        raise


def _files(session: Session, step: Land, facts: list[Fact]) -> dict[str, Entry]:
    change, store = session.change, session.store
    if step.landed.what == "abandon":
        return dict(step.files)
    files = session.repository.documents | _edited_plan(session, step)
    if step.landed.what == "archive":
        return files | dict(step.files) | drafts.record_with(change, store, facts, f"{step.landed.folder}/{RECORD}")
    return files | _merge_rule(session) | dict(step.files) | drafts.record_with(change, store, facts)


def _edited_plan(session: Session, step: Land) -> dict[str, Entry]:
    repository = session.repository
    if step.tick or step.untick:
        text = set_boxes(repository.plan, tick=set(step.tick), untick=set(step.untick))
    elif step.append:
        text = append_tasks(repository.plan, "Follow-up", step.append)
    else:
        return {}
    return drafts.plan_with(session.change, session.store, repository.tip, text)


def _merge_rule(session: Session) -> dict[str, Entry]:
    """It comes with a change's first record."""
    change = session.change
    path = change.layout.attributes
    committed_record, _ = change.record.contents
    file = change.view / path
    is_the_users = file.exists() and file.read_text("utf-8", "replace") != _ATTRIBUTES
    if not change.in_openspec or committed_record or is_the_users:
        return {}
    return {path: session.store.write(path, _ATTRIBUTES.encode())}


def _formatted(session: Session, start: Position, files: dict[str, Entry], step: Land) -> dict[str, Entry]:
    """The commit's files once the pre-commit hook has passed them. Work that was checked stays as it was checked."""
    if not session.repository.is_hooked:
        return files
    log = session.change.desk_file("hook.log")
    log.unlink(missing_ok=True)
    hooked = hooks.pre_commit(session, start.tip, start.branch, files, log)
    if not hooked.exit.ok:
        raise hooks.rejection("pre-commit", log, "put that right")
    return hooked.files | dict(step.files if step.checked else {})


def _commit(session: Session, start: Position, files: Mapping[str, Entry], message: str) -> str:
    """It is made in the user's repository, so that it has their identity and signature."""
    git = session.change.git
    draft = session.store.commit(start.tip, files)
    log = session.change.desk_file("message.log")
    log.unlink(missing_ok=True)
    text = hooks.edit_message(session, start.tip, start.branch, draft, message, log)
    session.store.publish([draft], start.tip)
    sign = ["-S"] if git("config", "--type=bool", "commit.gpgsign", check=False) == "true" else []
    with session.waiting():
        return git("commit-tree", *sign, "-p", start.tip, f"{draft}^{{tree}}", input=text)


def _is_overtaken(session: Session, step: Land) -> bool:
    """Whether a note has called some of the work back, or the user has changed one of its files."""
    if not step.units:
        return False
    now = session.situation()
    units = [now.state.units.get(id) for id in step.units]
    return any(not unit or unit.stage != "queued" or unit.ending or changed_meanwhile(now, unit) for unit in units)


def _edits_on_disk(session: Session, step: Land, files: Mapping[str, Entry]) -> dict[str, Edit]:
    """From what the disk holds to what the commit has."""
    if session.change.branch:
        return {path: Edit(entry, entry) for path, entry in files.items()}
    repository, units = session.repository, session.change.state.units
    documents = _documents_on_disk(session, files)
    work = {path for id in step.units for path in units[id].work.edits}
    others = {path: entry for path, entry in files.items() if path not in documents and path not in work}
    on_disk = repository.at_tip(files) | repository.uncommitted([*others, *work])
    on_disk |= _users_versions(session, step, others) | documents
    kept = _kept_on_disk(session.change.state, step)
    return {path: Edit(entry if path in kept else on_disk[path], entry) for path, entry in files.items()}


def _documents_on_disk(session: Session, paths: Collection[str]) -> dict[str, Entry]:
    """The commit was made from these, so it may replace them."""
    repository, record = session.repository, session.change.layout.record
    known = repository.documents | repository.guarded
    documents = {path: entry for path, entry in known.items() if path in paths}
    if record in paths:
        documents |= session.store.capture(repository.at_tip([record]))
    return documents


def _users_versions(session: Session, step: Land, files: Mapping[str, Entry]) -> dict[str, Entry]:
    """What the user has not committed at these paths. Only a commit that was made from it may replace it."""
    repository = session.repository
    edited = [path for path, entry in repository.uncommitted(files).items() if entry != files[path]]
    if edited and not step.takes_edits:
        raise SkillgenError(f"you have uncommitted work in {some(sorted(edited))}; commit, stash or move it first")
    return session.store.capture(repository.at_tip(edited))


def _kept_on_disk(state: State, step: Land) -> set[str]:
    """What the user chose to keep, and later work on the same files."""
    kept: set[str] = set()
    for unit in state.units.values():
        if unit.id in step.units:
            kept.update(unit.kept)
        elif unit.on_disk:
            kept.update(unit.work.edits)
    return kept


def conclude(session: Session, moving: Moving, facts: Sequence[Fact] = ()) -> bool:
    """Find out whether the branch moved. After a kill, its commit may since have been amended or rebased."""
    change, store = session.change, session.store
    tip = change.git("rev-parse", "--quiet", "--verify", f"refs/heads/{moving.branch}", check=False)
    has_arrived = tip == moving.commit or bool(tip and _has_landing(session, tip, moving))
    unfinished = writing.unfinished_paths(store)
    writing.release_index(change.git, moving.commit)
    if has_arrived and unfinished.exists() and change.git.position().branch == moving.branch:
        writing.finish_move(store, tip, moving.edits)
    unfinished.unlink(missing_ok=True)
    session.forget()
    change.read_record(tip if facts and has_arrived else "")  # After a kill, another branch may be checked out.
    if not has_arrived:
        session.append(Moved(arrived=False))
        return False
    session.append(Moved(arrived=True), Published(moving.facts), *_agreed_again(session, moving))
    session.events += facts
    session.forget_checks()
    if tip == moving.commit:
        hooks.post_commit(session, tip, moving.branch, change.desk_file("post-commit.log"))
    return True


def _has_landing(session: Session, tip: str, moving: Moving) -> bool:
    git = session.change.git
    since = f"{moving.commit}~..{tip}"
    return bool(git("rev-list", "-1", f"--grep={TRAILER}: {moving.landing}", since, check=False))


def _agreed_again(session: Session, moving: Moving) -> list[Agreed]:
    """What a landing itself does to the documents is no edit to ask about."""
    agreed = session.change.state.agreed
    if not agreed or not session.change.plan_file.exists():
        return []
    now = session.situation()
    present = agreement(now)
    landed = {path: edit.new for path, edit in moving.edits.items() if edit.new == present.files.get(path, "")}
    files = {path: entry for path, entry in (agreed.files | landed).items() if entry}
    return [replace(present if now.layout.plan in landed else agreed, files=files, checks=agreed.checks)]


def land_at_once(session: Session, step: Land) -> None:
    """For a command that decides once."""
    if not land(session, step):
        raise SkillgenError("the branch or the documents changed meanwhile, so nothing was committed; run this again")
