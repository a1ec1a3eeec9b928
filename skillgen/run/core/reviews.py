"""The two reviews of a critical task, and the rework that they can ask for."""

from skillgen.files import digest
from skillgen.rules import Tier
from skillgen.run.core import gates
from skillgen.run.core.state import Job, Unit, event, review_gates
from skillgen.run.core.steps import Dispatch, Option, Situation, Step


def rework(now: Situation, units: list[Unit]) -> Dispatch:
    jobs = [
        Job("", "worker", "apply", unit.tasks, unit.id, category=now.state.jobs[unit.job].category) for unit in units
    ]
    return Dispatch(event("dispatched", jobs=gates.numbered(now.state, jobs)))


def review(now: Situation, tier: Tier, units: list[Unit], paths: dict[str, list[str]]) -> Step | None:
    jobs, to_mend = [], {}
    for unit in units:
        if not any(now.plan.tasks[id].critical for id in unit.tasks):
            continue
        subject = digest(unit.terms, now.checkout.contents(paths[unit.id]))
        keys = review_gates(unit.id)
        for role in gates.in_tier(tier, *keys):
            key = keys[role]
            match gates.standing(now.state, now.config, key, subject):
                case "ask":
                    dropped = event("dismissed", unit=unit.id, outcome="dropped", reason="it did not pass review")
                    drop = Option("drop", "Set the task aside as blocked, and go on with the rest", [dropped])
                    return gates.question(now.state, now.config, key, subject, drop)
                case "mend":
                    to_mend[unit.id] = unit
                case "judge":
                    diff = [now.checkout.head, now.checkout.tree, "--", *(paths[unit.id] or [now.plan_path])]
                    jobs.append(Job("", role, "apply", unit.tasks, unit.id, key, subject, diff))
    if to_mend:
        return rework(now, list(to_mend.values()))
    return Dispatch(event("dispatched", jobs=gates.numbered(now.state, jobs))) if jobs else None
