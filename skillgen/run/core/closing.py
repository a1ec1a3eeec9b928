"""The end of apply: the tester and the verifier, follow-up tasks, and the last commit."""

from collections.abc import Callable
from itertools import count

from skillgen.files import digest
from skillgen.plan.edit import code_span
from skillgen.rules import ROLES
from skillgen.run.core import gates, questions
from skillgen.run.core.ownership import leftovers
from skillgen.run.core.progress import evidence, tier
from skillgen.run.core.state import Job, event
from skillgen.run.core.steps import Append, Commit, Dispatch, Done, Situation, Step, some


def wave_values(now: Situation, number: int, verify: list[tuple[list[str], str]]) -> dict[str, object]:
    """What a wave is later compared with. Its commands are fixed here, so no worker can change them."""
    return {
        "number": number,
        "tree": now.checkout.tree,
        "head": now.checkout.head,
        "branch": now.checkout.branch,
        "base": now.checkout.head,
        "staged": list(now.checkout.staged),
        "words": now.words,
        "ticked": [box.id for box in now.plan.boxes if box.done],
        "checks": list(now.checks),
        "verify": verify,
    }


def standings(now: Situation) -> tuple[str, dict[str, gates.Standing]]:
    """A digest of the change's present files, and how each closing role stands on them."""
    roles = gates.in_tier(tier(now.state, now.plan, now.config), "tester", "verifier")
    files = {file for task in now.plan.tasks.values() for file in task.files}
    files.update(file for wave in now.state.waves for file in wave["files"])
    subject = digest(now.documents, now.checkout.contents(sorted(files))) if roles else ""
    return subject, {role: gates.standing(now.state, now.config, ROLES[role].gate, subject) for role in roles}


def finish(now: Situation, preflight: Callable[[], Step | None]) -> Step:
    subject, standing = standings(now)
    roles = {kind: [role for role in standing if standing[role] == kind] for kind in ("ask", "mend", "judge")}
    if roles["ask"]:
        return gates.question(now.state, now.config, ROLES[roles["ask"][0]].gate, subject)
    if roles["mend"]:
        return _follow_up(now, [ROLES[role].gate for role in roles["mend"]])
    if roles["judge"]:
        waves = now.state.waves
        base = waves[0]["base"] if waves else now.checkout.first_commit(now.plan_path) or now.checkout.head
        diff = [base, now.checkout.head if waves else now.checkout.tree, "--", *(f":!{each}" for each in now.own)]
        jobs = [Job("", role, "apply", [], "", ROLES[role].gate, subject, diff) for role in roles["judge"]]
        dispatched = event("dispatched", jobs=gates.numbered(now.state, jobs), wave=wave_values(now, 0, []), units=[])
        return preflight() or Dispatch(dispatched)
    if (paths := leftovers(now)) or now.unrecorded:
        message = now.config.commits.other.replace("{what}", "record the verdicts" if standing else "update the record")
        return Commit(message, paths, [], event("committed", what="verdicts"))
    return Done(_summary(now, standing))


def _follow_up(now: Situation, keys: list[str]) -> Append:
    taken = {box.id.casefold() for box in now.plan.boxes}
    ids = (f"F{number}" for number in count(1) if f"f{number}" not in taken)
    tasks = {
        next(ids): [f"Close a finding of the {key} gate", f"finding: {code_span(finding)}"]
        for key in keys
        for finding in now.state.gate(key).findings
    }
    return Append([questions.edit_plan(append=tasks), event("followed", gates=keys, tasks=list(tasks))])


def _summary(now: Situation, standing: dict[str, gates.Standing]) -> str:
    state = now.state
    lines = [f"Every task of {now.change} is done and committed."]
    if state.waves:
        lines.append(f"What was built: git diff --stat {state.waves[0]['base'][:10]} HEAD")
    if now.config.start:
        lines.append(f"To try it: {now.config.start}")
    for role in standing:
        last = state.gate(ROLES[role].gate).last or {"outcome": "", "summary": ""}
        verdict = (
            "accepted by the user" if last["outcome"] != "pass" else "VERIFIED" if role == "verifier" else "passed"
        )
        lines.append(f"{role.capitalize()}: {verdict}. {last['summary'][:400]}")
    if unverified := [id for id, task in now.plan.tasks.items() if not evidence(state, task)]:
        lines.append(f"Unverified, as the helper ran nothing against them: {some(unverified)}.")
    lines += [f"Advisory check: {command}" for command in sorted(state.advisory)]
    handoffs = [handoff for id in now.plan.tasks if (handoff := state.task(id).handoff)]
    drift = [f"the user said: {note['text']}" for note in state.notes]
    drift += dict.fromkeys(f"{some(each['tasks'], 3)}: {text}" for each in handoffs for text in each["departures"])
    if drift:
        lines.append("Tell the user of these. If one changes behaviour, offer to put it in the delta specs first:")
        lines += [f"- {text[:200]}" for text in drift[:10]]
    return "\n".join([*lines, f"Next, when the user wants it: /{now.config.prefix}-archive {now.change}"])
