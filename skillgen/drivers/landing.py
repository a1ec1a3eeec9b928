"""The only way in which the helper commits: waves, verdicts, documents, rollback and archive alike."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from skillgen.drivers import hooks
from skillgen.drivers.session import Session
from skillgen.engine.events import Agreed, Moved, Moving, Published
from skillgen.engine.facts import Fact
from skillgen.engine.guards import agreement
from skillgen.engine.stages import changed_meanwhile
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
    change, before = session.change, session.repository
    start, guarded = Position(before.tip, before.branch), before.guarded
    pending = change.record.pending(change.journal)
    facts: list[Fact] = []
    for fact in (step.landed, *step.facts):
        facts.append(stamped(fact, facts[-1].at if facts else change.journal.latest))
    files = _formatted(session, start, _files(session, step, [*pending, *facts]), step)
    commit = _commit(session, start, files, f"{step.message}\n\n{TRAILER}: {facts[0].id}\n")

    session.forget()
    now = session.repository
    if Position(now.tip, now.branch) != start or now.guarded != guarded or _is_overtaken(session, step):
        return False
    if now.record.contents != before.record.contents:
        return False
    edits = _edits_on_disk(session, now, step, files)
    moving = Moving(
        commit, facts[0].id, start.branch, list(step.units), [fact.id for fact in pending], edits, step.checked
    )
    session.append(moving)
    reason = f"commit: {step.message.splitlines()[0]}"
    try:
        if change.branch:
            writing.move_other_branch(change.git, start, commit, reason)
        else:
            writing.move_branch(session.store, start, commit, edits, reason)
    except SkillgenError:  # After Ctrl-C the child may still be at work, so that is left to the next call.
        conclude(session, moving)
        raise
    return conclude(session, moving, facts)


def _files(session: Session, step: Land, facts: list[Fact]) -> dict[str, Entry]:
    change, repository, store = session.change, session.repository, session.store
    files = dict(repository.documents)
    if step.tick or step.untick:
        text = set_boxes(repository.plan, tick=set(step.tick), untick=set(step.untick))
        files |= drafts.plan_with(change, store, repository.tip, text)
    elif step.append:
        files |= drafts.plan_with(
            change, store, repository.tip, append_tasks(repository.plan, "Follow-up", step.append)
        )
    if step.landed.what == "archive":
        return files | dict(step.files) | drafts.record_with(change, store, facts, f"{step.landed.folder}/{RECORD}")
    if step.landed.what == "abandon":
        return dict(step.files)
    attributes = change.view / change.layout.attributes
    is_theirs = attributes.exists() and attributes.read_text("utf-8", "replace") != _ATTRIBUTES
    if change.in_openspec and not change.record.contents[0] and not is_theirs:
        files[change.layout.attributes] = store.write(change.layout.attributes, _ATTRIBUTES.encode())
    return files | dict(step.files) | drafts.record_with(change, store, facts)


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


def _edits_on_disk(
    session: Session, repository: GitRepository, step: Land, files: Mapping[str, Entry]
) -> dict[str, Edit]:
    change = session.change
    if change.branch:
        return {path: Edit(entry, entry) for path, entry in files.items()}
    layout, units = change.layout, change.state.units
    known = repository.at_tip(files)
    expected = {path: repository.guarded.get(path, "") for path in files if path in repository.guarded}
    expected |= {path: entry for path, entry in repository.documents.items() if path in files and path not in expected}
    if layout.record in files:
        expected |= session.store.capture({layout.record: known[layout.record]})
    work = {path for id in step.units for path in units[id].work.edits}
    others = [path for path in files if path not in expected and path not in work]
    uncommitted = repository.uncommitted([*others, *work])
    if taken := [path for path in others if uncommitted.get(path, files[path]) != files[path]]:
        if not step.takes_edits:
            raise SkillgenError(f"you have uncommitted work in {some(sorted(taken))}; commit, stash or move it first")
        uncommitted |= session.store.capture({path: known[path] for path in taken})
    on_disk = known | uncommitted | expected
    # What the user chose to keep stays on the disk, and so does later work on the same file.
    kept = {path for id in step.units for path in units[id].kept}
    kept.update(
        path for unit in units.values() if unit.id not in step.units and unit.on_disk for path in unit.work.edits
    )
    return {path: Edit(entry if path in kept else on_disk[path], entry) for path, entry in files.items()}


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
    change.read_record()
    if not has_arrived:
        session.append(Moved(arrived=False))
        return False
    session.append(Moved(arrived=True), Published(moving.facts), *_agreed_again(session, moving))
    session.events += facts
    session.forget()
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
