"""How far a change can be trusted as it stands: what each tick rests on, and what a strict reader still misses."""

from collections.abc import Iterator
from typing import Literal

from skillgen.config import Config
from skillgen.engine.closing import standings, subject_of
from skillgen.engine.progress import is_by_person
from skillgen.engine.revisions import outdated
from skillgen.engine.situation import Coverage
from skillgen.engine.state import State
from skillgen.engine.steps import some
from skillgen.plan.model import Box, Plan
from skillgen.rules import ROLES

type Basis = Literal["checked", "reviewed", "person", "unverified", "deferred", "open"]
type Verdict = Literal["passed", "accepted", "failed", "outdated", "missing"]


def basis(state: State, task: Box) -> Basis:
    if not task.done:
        return "deferred" if task.id in state.deferred else "open"
    if is_by_person(state, task.id):
        return "person"
    tick = state.ticks.get(task.id)
    if tick and tick.verified:
        return "checked"
    return "reviewed" if tick and tick.reviewed else "unverified"


def closing_verdicts(state: State, plan: Plan, config: Config, documents_digest: str) -> dict[str, Verdict]:
    """By role, for the closing gates that the change's tier has."""
    subject = subject_of(state, documents_digest)
    verdicts: dict[str, Verdict] = {}
    for role, standing in standings(state, plan, config, subject).items():
        gate = state.gates[ROLES[role].gate]
        if standing == "passed":
            verdicts[role] = "passed" if gate.outcome == "pass" else "accepted"
        elif not gate.outcome:
            verdicts[role] = "missing"
        else:
            verdicts[role] = "outdated" if gate.outcome == "pass" else "failed"
    return verdicts


def unfinished(state: State, plan: Plan, config: Config, coverage: Coverage, documents_digest: str) -> Iterator[str]:
    """What `next` has still to see to."""
    if changed := outdated(state, plan, coverage):
        yield f"the text or requirements of {some(list(changed))} changed after the tick"
    if plan.open:
        deferred = [task.id for task in plan.open if task.id in state.deferred]
        advice = f"; once a person has done {some(deferred)}, tick that in the plan" if deferred else ""
        yield f"tasks are open: {some([task.id for task in plan.open])}{advice}"
        return
    for role, verdict in closing_verdicts(state, plan, config, documents_digest).items():
        if verdict not in ("passed", "accepted"):
            yield f"the {ROLES[role].gate} gate has not passed on the change as it is now"
