"""The reviews of a unit that has passed its checks. A verdict belongs to the patch, so it stands on a newer tip."""

from skillgen.engine import gates
from skillgen.engine.checking import trial_before, with_files
from skillgen.engine.events import Job
from skillgen.engine.failing import blocked, failed
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Append, Dispatch, Option, Step
from skillgen.engine.units import Unit, review_gates
from skillgen.files import fingerprint


def roles_for(now: Situation, unit: Unit) -> list[str]:
    """A critical task gets both reviews. In any tier, so does work whose commands or tests prove too little."""
    is_critical = any(now.plan.tasks[id].critical for id in unit.to_tick)
    roles = gates.in_tier(now.tier, *review_gates(unit.id)) if is_critical else []
    if unit.idle:
        roles.append("spec-reviewer")
    if unit.work.weakened:
        roles.append("quality-reviewer")
    return [role for role in review_gates(unit.id) if role in roles]


def review(now: Situation, unit: Unit) -> Step | None:
    """What the reviews still need, if anything."""
    subject = fingerprint(unit.terms, unit.work.patch)
    keys = {role: review_gates(unit.id)[role] for role in roles_for(now, unit)}
    standings = {role: gates.standing(now.state, now.config, key, subject) for role, key in keys.items()}
    reason = "it did not pass review"
    for role, standing in standings.items():
        if standing == "ask":
            events = [blocked(now, unit.id, unit.tasks, reason)]
            drop = Option("drop", "Set the task aside as blocked, and go on with the rest", events)
            return gates.question(now.state, now.config, keys[role], subject, drop)
    if "mend" in standings.values():
        return Append([failed(now, unit, "review", reason)])
    roles = [role for role, standing in standings.items() if standing == "judge"]
    if not roles:
        return None
    start = trial_before(now, unit)
    before, after = now.repository.commit(start), now.repository.commit(with_files(start, unit.work.written))
    return Dispatch(
        [Job("", role, unit.to_tick, "apply", unit.id, keys[role], subject, before, after) for role in roles]
    )
