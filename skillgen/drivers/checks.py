"""Running checks on a trial, and journalling each result."""

from pathlib import Path

from skillgen.drivers import hooks
from skillgen.drivers.session import Session
from skillgen.engine.debt import owed
from skillgen.engine.events import Checked, Formatted, LeftOut
from skillgen.engine.facts import Event
from skillgen.engine.steps import Run
from skillgen.engine.work import Check, Edit, Trial
from skillgen.files import fingerprint
from skillgen.repo.drafts import files_of
from skillgen.repo.shell import TIMED_OUT, Exit, environment, run_command
from skillgen.rooms.room import SetupFailed


def run(session: Session, step: Run) -> None:
    trial, first = step.trial, step.checks[0]
    if first.is_hook:
        _run_hook(session, trial, first)
    elif trial.in_checkout:
        _run_in_checkout(session, step)
    else:
        _run_in_room(session, step)
    session.look_again()


def _run_in_room(session: Session, step: Run) -> None:
    trial, first = step.trial, step.checks[0]
    commit, branch = session.repository.commit(trial), session.repository.branch
    log = _fresh_log(session, trial, Check("setup"))
    try:
        with session.check_room() as room:
            room.enter(commit, branch, log)
    except SetupFailed as failure:
        if not step.past_failures:  # Otherwise the point is whether each command can fail by itself.
            _record(session, trial, first, failure.exit, log, commit, failure.command)
            return
    for check in step.checks:
        log = _fresh_log(session, trial, check)
        with session.waiting():
            outcome = room.check(check.command, log, past_setup=step.past_failures)
        _record(session, trial, check, outcome, log, commit)
        if not outcome.ok and not step.past_failures:
            break


def _run_in_checkout(session: Session, step: Run) -> None:
    change = session.change
    for check in step.checks:
        log = _fresh_log(session, step.trial, check)
        with session.waiting():
            outcome = run_command(
                check.command, change.root, log, change.config.caps.command_seconds, environment(CI="true")
            )
        _record(session, step.trial, check, outcome, log, "")
        if not outcome.ok:
            break


def _run_hook(session: Session, trial: Trial, check: Check) -> None:
    """What a formatter changes in the work is taken in, once, and the result stands for the work as formatted."""
    change, repository = session.change, session.repository
    files = files_of(change, session.store, repository.plan, trial)
    log = _fresh_log(session, trial, check)
    hooked = hooks.pre_commit(session, trial.tip, repository.branch, files, log)
    state = change.state
    work = {path for unit in state.units.values() for path in unit.work.edits if path in trial.files}
    edits = {
        path: Edit(files[path], hooked.files[path])
        for path in sorted(work)
        if hooked.files[path] != files[path] and files[path] not in state.formatted and hooked.exit.ok
    }
    if edits:
        session.append(Formatted(edits))
    if hooked.left_out:
        session.append(LeftOut(hooked.left_out))
    formatted = trial._replace(files={**trial.files, **{path: edit.new for path, edit in edits.items()}})
    _record(session, formatted, check, hooked.exit, log, hooked.commit, hooked.setup)


def _fresh_log(session: Session, trial: Trial, check: Check) -> Path:
    log = session.change.desk_file(f"{fingerprint(trial.key, check)[:8]}.log")
    log.unlink(missing_ok=True)
    return log


def _record(
    session: Session, trial: Trial, check: Check, outcome: Exit, log: Path, commit: str, setup: str = ""
) -> None:
    code = TIMED_OUT if outcome.timed_out else outcome.code
    events: list[Event] = [Checked(trial.key, check, code, outcome.timed_out, str(log), commit, setup)]
    earlier = session.change.state.results.get(trial.key, {}).get(check)
    if outcome.ok and earlier and not check.is_hook and not earlier[-1].setup:
        finding = f"`{check.command}` is flaky: it failed, then passed on the same files"
        events.append(owed(session.change.name, "P2", finding))
    session.append(*events)
