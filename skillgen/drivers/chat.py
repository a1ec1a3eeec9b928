"""`next`: do all the bookkeeping that is due, and return the one action for the main agent."""

import errno
import re
from collections import Counter
from collections.abc import Collection, Iterator
from contextlib import closing, contextmanager

from skillgen.briefs.handing import hand_out
from skillgen.drivers.actions import Outcome, conclude, withdraw_question
from skillgen.engine.events import Interrupted, Narrowed
from skillgen.errors import SkillgenError
from skillgen.hosts import host_named
from skillgen.repo.change import Change
from skillgen.repo.git import GitError
lazy from skillgen.drivers import effects, proposing
lazy from skillgen.drivers.notices import notices
lazy from skillgen.drivers.session import Session
lazy from skillgen.engine import apply, steps

_MOST_TRIES = 8


def next_action(change: Change, phase: str, only: Collection[str] = ()) -> Outcome:
    with _explaining_sandbox(change), change.driving():
        if phase == "propose" and change.state.through and change.state.through == change.documents_digest():
            phase = "apply"
        if _is_idle(change, phase):
            action, told = _jobs(change, phase), []
        else:
            with closing(Session(change, only)) as session:
                action = _drive(session, phase)
                told = list(notices(change, session.events))
        flags = [] if action["action"] == "done" else change.flags
        if phase == "apply" and flags != change.state.narrowed:
            change.append(Narrowed(flags))
        return {"change": change.name, "phase": phase, **action, "notices": told}


def _is_idle(change: Change, phase: str) -> bool:
    """The common repeat, with jobs still out and the branch where it was, loads none of the engine's decisions."""
    state = change.state
    dispatches = [state.dispatches[job.id] for job in state.pending(phase)]
    if not dispatches or state.moving or state.stashing or state.open_notes or not change.folder.exists():
        return False
    if phase != "apply":
        return True
    if state.revised or change.git.missing([job.after for job in state.pending(phase) if job.after]):
        return False
    tip, branch = change.git.position()
    return branch == state.branch and all(each.tip == tip and not each.in_rooms for each in dispatches)


def _drive(session: Session, phase: str) -> Outcome:
    change = session.change
    effects.recover(session)
    action = _apply(session) if phase == "apply" else proposing.drive(session, phase)
    return conclude(change, phase, action) if action else _jobs(change, phase)


def _apply(session: Session) -> steps.Action | None:
    """None when jobs are out."""
    state = session.change.state
    if orphans := [job.id for job in state.pending("apply") if state.dispatches[job.id].in_rooms]:
        session.append(*(Interrupted(job, "the run that started it has ended") for job in orphans))
    tries: Counter[str] = Counter()
    while True:
        now = session.situation()
        step = next(apply.steps(now), None)
        if step is None or isinstance(step, steps.Ask | steps.Chore | steps.Done | steps.Halted):
            return step
        purpose = f"{len(now.state.waves)} {_purpose(step)}"
        tries[purpose] += 1
        if tries[purpose] > _MOST_TRIES:
            raise SkillgenError(
                "the branch or the checkout keeps changing while the helper works. Nothing is lost; "
                "stop whatever commits or writes there, such as a check, a hook or a watcher, and run this again"
            )
        effects.perform(session, now, step)


def _purpose(step: steps.Effect) -> str:
    """The same for a step that has to be taken again because the tip moved."""
    match step:
        case steps.Run(trial, checks):
            return repr((trial._replace(tip=""), checks))
        case steps.Land():
            return step.message
        case _:
            return repr(step)


def _jobs(change: Change, phase: str) -> Outcome:
    withdraw_question(change)
    return {"action": "dispatch", "jobs": hand_out(change, change.state.pending(phase))}


@contextmanager
def _explaining_sandbox(change: Change) -> Iterator[None]:
    try:
        yield
    except (OSError, SkillgenError) as error:
        cause = error if isinstance(error, OSError) else error.__cause__
        is_denied = isinstance(cause, OSError) and cause.errno in (errno.EACCES, errno.EPERM, errno.EROFS)
        said_so = isinstance(error, GitError) and re.search(
            "Read-only file system|not permitted|ermission denied", str(error)
        )
        if not is_denied and not said_so:
            raise
        text = f"cannot write {error.filename}: {error.strerror}" if isinstance(error, OSError) else str(error)
        rule = host_named(change.config.host).sandbox_advice
        raise SkillgenError(
            f"{text}\nIf the host's sandbox stops `next` from writing to git or the cache: {rule}"
        ) from None
