"""What `done` says at the end of apply: in chat to the main agent, and under `run` to the user."""

from collections.abc import Iterator, Sequence

from skillgen.engine.leftovers import left_open
from skillgen.engine.situation import Situation
from skillgen.engine.steps import some
from skillgen.rules import ROLES


def farewell(now: Situation, judges: Sequence[str]) -> str:
    lines = [*_what_is_done(now), *left_open(now.plan), *_verdicts(now, judges), *_weak_evidence(now), *_drift(now)]
    if not now.plan.open and now.layout.in_openspec:
        lines.append(_archive(now))
    return "\n".join(lines)


def _archive(now: Situation) -> str:
    command = f"{now.helper} archive {now.change}"
    if earlier := now.repository.stacked_on:
        return f"It builds on {some(earlier)}, which must be archived first. After that: {command}"
    if now.in_rooms:
        return f"To merge the specs and commit: {command}"
    if now.state.through == now.repository.documents_digest:
        return f"The user has asked for the archive too, so run this now: {command}"
    return f"Offer the archive, which merges the specs and commits. If the user agrees: {command}"


def _what_is_done(now: Situation) -> Iterator[str]:
    deferred = [task.id for task in now.plan.open if task.id in now.state.deferred]
    outside = [task.id for task in now.plan.open if task.id not in deferred]
    if held := [id for unit in now.state.held for id in unit.tasks]:
        yield f"The work of {some(held, 64)} is held, uncommitted, until a task outside --only makes it pass."
        yield f"All else that was asked for is done and committed. Still open: {some(outside, 64)}."
    elif outside:
        yield f"The tasks that were asked for are done and committed. Still open: {some(outside, 64)}."
    else:
        yield f"Every {'other ' if deferred or now.plan.left else ''}task of {now.change} is done and committed."
    if deferred:
        waiting = "; the archive waits for it" if now.layout.in_openspec else ""
        whom = "you, to tick" if now.in_rooms else "the user, who ticks it"
        yield f"Left for {whom} when it is done{waiting}: {some(deferred, 64)}."
    if now.state.waves:
        yield f"What was built: {now.helper} summary {now.change}"
    if now.config.start:
        yield f"To try it: {now.config.start}"


def _verdicts(now: Situation, judges: Sequence[str]) -> Iterator[str]:
    for role in judges:
        gate = now.state.gates[ROLES[role].gate]
        passed = "VERIFIED" if role == "verifier" else "passed"
        verdict = passed if gate.outcome == "pass" else "did not pass, and was accepted"
        yield f"{role.capitalize()}: {verdict}. {gate.summary[:400]}".rstrip()


def _weak_evidence(now: Situation) -> Iterator[str]:
    ticks = now.state.ticks
    ticked = [id for id, task in now.plan.tasks.items() if task.done]
    if unverified := [id for id in ticked if id not in ticks or not ticks[id].verified]:
        yield f"Unverified, as no command was seen to pass with the work and fail without it: {some(unverified)}."
    for command in sorted(now.state.advisory):
        yield f"Advisory check: {command}"
    for command in sorted(now.state.retired):
        yield f"Retired command: {command}"


def _drift(now: Situation) -> Iterator[str]:
    handoffs = [handoff for id in now.plan.tasks if (handoff := now.state.tasks[id].handoff)]
    drift = list(dict.fromkeys(f"{some(each.tasks, 3)}: {text}" for each in handoffs for text in each.departures))
    if drift and now.in_rooms:
        yield f"Workers departed from their briefs. If the specs should say so, edit them and run {now.again}:"
    elif drift:
        yield (
            "Tell the user of these, once. If one is behaviour that the delta specs lack, offer to add it; "
            "if they agree, edit the specs yourself and run next again, which reviews and commits the edit:"
        )
    for text in drift[:10]:
        yield f"- {text[:200]}"
