"""The reviews of a unit that has passed its checks. A verdict belongs to the patch, so it stands on a newer tip."""

from skillgen.engine import gates
from skillgen.engine.checking import trial_before, with_files
from skillgen.engine.events import Job
from skillgen.engine.failing import blocked, failed
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Append, Dispatch, Option, Step
from skillgen.engine.units import Unit, review_gates
from skillgen.files import fingerprint
from skillgen.rules import judges_of

_REASON = "it did not pass review"


def gates_for(now: Situation, unit: Unit) -> dict[str, str]:
    """The key of each gate that a unit must pass, by the role that judges it."""
    is_critical = any(now.plan.tasks[id].critical for id in unit.to_tick)
    roles = judges_of("task", now.tier) if is_critical else []
    if unit.idle:  # A command of its own passes without the work too, and so shows nothing.
        roles.append("spec-reviewer")
    if unit.work.weakened:  # It deletes or shrinks tests.
        roles.append("quality-reviewer")
    # Whoever sent the work back sees it again, even if the cause of their first review is gone.
    return {role: key for role, key in review_gates(unit.id).items() if role in roles or now.state.gates[key].findings}


def review(now: Situation, unit: Unit) -> Step | None:
    """What the reviews still need, if anything."""
    subject = fingerprint(unit.terms, unit.work.patch)
    keys = gates_for(now, unit)
    standing = {role: gates.standing(now.state, now.config, key, subject) for role, key in keys.items()}
    for role, key in keys.items():
        if standing[role] == "ask":
            events = [blocked(now, unit.id, unit.tasks, _REASON)]
            drop = Option("drop", "Set the task aside as blocked, and go on with the rest", events)
            return gates.question(now.state, now.config, key, subject, drop)
    if "mend" in standing.values():
        return Append([failed(now, unit, "review", _REASON)])
    due = {role: key for role, key in keys.items() if standing[role] == "judge"}
    return _dispatch(now, unit, subject, due) if due else None


def _dispatch(now: Situation, unit: Unit, subject: str, keys: dict[str, str]) -> Dispatch:
    start = trial_before(now, unit)
    before = now.repository.commit(start)
    after = now.repository.commit(with_files(start, unit.work.written))
    job = Job(id="", role="", tasks=unit.to_tick, unit=unit.id, subject=subject, before=before, after=after)
    return Dispatch([job._replace(role=role, gate=key) for role, key in keys.items()])
