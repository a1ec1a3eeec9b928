"""The stage that a change is at, and what its user should do next. Nothing is run to find out."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

from skillgen.engine.events import Dispatched
from skillgen.engine.progress import is_blocked, open_checks
from skillgen.engine.revisions import outdated
from skillgen.engine.steps import some
from skillgen.files import quoted
from skillgen.project import shown
from skillgen.repo.change import Change
from skillgen.repo.lock import is_locked
lazy from skillgen.engine.closing import standings, subject_of
lazy from skillgen.engine.planning import unapproved_section
lazy from skillgen.openspec.documents import design_sections

type Stage = Literal["proposing", "planned", "applying", "running", "waiting", "blocked", "closing", "done", "archived"]


class Advice(NamedTuple):
    stage: Stage
    text: str


def advise(change: Change, stack: Sequence[str]) -> Advice:
    """`stack` is the changes that must be archived before this one."""
    if change.is_archived:
        return Advice("archived", f"nothing; it is archived in {shown(change.folder)}")
    if is_locked(change.run_lock):
        return Advice("running", f"wait for `{change.command('run')}`, which is at work")
    pressing = _for_a_question(change) or _for_jobs(change) or _for_a_proposal(change)
    return pressing or _for_open_work(change) or _for_the_end(change, stack)


def _last_dispatch(change: Change) -> Dispatched | None:
    state = change.state
    return next((state.dispatches[job.id] for job in reversed(state.jobs.values()) if job.phase == "apply"), None)


def _flags(change: Change) -> list[str]:
    """Those of the last dispatch, less any whose purpose is over."""
    last = _last_dispatch(change)
    over = ("--branch ",) if change.state.is_under_way else ("--branch ", "--only ")
    flags = [flag for flag in last.flags if not flag.startswith(over)] if last else []
    return [*flags, f"--branch {quoted(change.branch)}"] if change.branch else flags


def _run(change: Change) -> str:
    return change.command("run", *_flags(change))


def _skill(change: Change, skill: str) -> str:
    return f"{change.config.invocation(skill)} {change.argument}"


def _apply(change: Change) -> str:
    """What starts apply, or carries it on in the way that it last went."""
    last = _last_dispatch(change)
    if change.branch or (last and last.in_rooms):
        return _run(change)
    in_chat = f"{_skill(change, 'apply')} in chat"
    if last:
        return f"{in_chat}, which runs `{change.command('next', *_flags(change))}`"
    return f"{in_chat}, or {_run(change)}" if change.config.isolate else in_chat


def _for_a_question(change: Change) -> Advice | None:
    asked = change.state.question
    if not asked:
        return None
    answer = change.command("answer", asked.question, "CHOICE")
    return Advice("waiting", f"{answer} (one of {', '.join(asked.options)}); then {asked.again}")


def _for_jobs(change: Change) -> Advice | None:
    state = change.state
    jobs = [job for job in state.pending() if not state.dispatches[job.id].in_rooms]
    if not jobs:
        return None
    phase = jobs[0].phase
    text = f"wait for the agents; if their chat has ended, {_skill(change, phase)} hands the jobs out again"
    return Advice("applying" if phase == "apply" else "proposing", text)


def _for_a_proposal(change: Change) -> Advice | None:
    """Propose ends by committing the documents. A plan that it has never seen needs none of its gates."""
    state = change.state
    if change.plan_file.exists():
        has_begun = bool(state.created or state.bases or state.shown or state.jobs or state.original)
        if not has_begun or state.landings or state.branch:
            return None
    brief = design_sections(change.folder)
    is_undecided = brief is not None and unapproved_section(state, brief)
    return Advice("proposing", _skill(change, "brainstorm" if is_undecided else "propose"))


def _for_open_work(change: Change) -> Advice | None:
    state, plan = change.state, change.plan
    here = "" if change.branch or not state.branch else change.git("branch", "--show-current")
    if here and here != state.branch and plan.open:
        return Advice("waiting", f"git switch {quoted(state.branch)}, where it was started; then {_apply(change)}")
    blocked = [task.id for task in plan.open if is_blocked(state, change.config, task)]
    if blocked and not state.is_under_way:
        note = change.command("note", "'GUIDANCE'", *(f"--task {quoted(id)}" for id in blocked))
        return Advice("blocked", f"edit {some(blocked)} in the plan, or {note}; then {_apply(change)}")
    has_work = any(task.id not in state.deferred for task in plan.open)
    if has_work or state.is_under_way or state.open_notes or change.record.undone:
        return Advice("applying" if state.branch or state.ticks else "planned", _apply(change))
    if outdated(state, plan, change.coverage()):
        return Advice("applying", f"{_apply(change)}, as the documents have changed since some ticks")
    return None


def _for_the_end(change: Change, stack: Sequence[str]) -> Advice:
    """Every task is ticked or deferred."""
    state, plan = change.state, change.plan
    if lists := change.open_elsewhere():
        return Advice("applying", f"{change.config.invocation('apply')} {quoted(lists[0])}, which has open tasks too")
    gates = standings(state, plan, change.config, subject_of(state, change.documents_digest()))
    if any(standing != "passed" for standing in gates.values()):
        return Advice("closing", f"the closing gates: {_apply(change)}")
    if change.branch:
        return Advice("done", f"git merge {quoted(change.branch)}")
    if plan.open:
        tasks = some([task.id for task in plan.open])
        return Advice("waiting", f"do {tasks} yourself, and tick it in {shown(change.plan_file)}")
    if not change.in_openspec:
        return Advice("done", "nothing; only OpenSpec's changes are archived")
    if lines := open_checks(plan):
        return Advice("waiting", f"tick or remove the open checks on line {some(lines)} of {shown(change.plan_file)}")
    if stack:
        return Advice("done", f"archive {some(stack)} first; then {change.command('archive')}")
    return Advice("done", change.command("archive"))
