"""The end of apply: the tester and the verifier, follow-up tasks, and the last commit."""

from collections.abc import Callable
from itertools import count

from skillgen.files import digest
from skillgen.plan.edit import code_span
from skillgen.rules import ROLES
from skillgen.run.core import gates
from skillgen.run.core.ownership import leftovers
from skillgen.run.core.progress import evidence, tier
from skillgen.run.core.state import Job, edit_plan, event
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
        "ignored": list(now.checkout.ignored),
        "nested": list(now.checkout.nested),
        "words": now.words,
        "ticked": now.plan.ticked,
        "checks": list(now.checks),
        "verify": verify,
    }


def _files(now: Situation) -> list[str]:
    named = {file for task in now.plan.tasks.values() for file in task.files}
    return sorted(named.union(*(wave["files"] for wave in now.state.waves)))


def _whole_diff(now: Situation) -> list[str]:
    """From before the first wave to the change's files as they are on disk, committed or not."""
    checkout, waves = now.checkout, now.state.waves
    changes = checkout.diff(checkout.head, checkout.tree)
    present = checkout.with_contents(
        checkout.head, {path: changes[path].new for path in _files(now) if path in changes}
    )
    return [
        checkout.base(waves[0]["base"] if waves else "", now.plan_path),
        present,
        "--",
        *(f":!{p}" for p in now.own),
    ]


def standings(now: Situation) -> tuple[str, dict[str, gates.Standing]]:
    """A digest of the change's present files, and how each closing role stands on them."""
    roles = gates.in_tier(tier(now.state, now.plan, now.config), "tester", "verifier")
    subject = digest(now.documents(), now.checkout.contents(_files(now))) if roles else ""
    return subject, {role: gates.standing(now.state, now.config, ROLES[role].gate, subject) for role in roles}


def finish(now: Situation, preflight: Callable[[], Step | None]) -> Step:
    subject, standing = standings(now)
    roles = {kind: [role for role in standing if standing[role] == kind] for kind in ("ask", "mend", "judge")}
    if roles["ask"]:
        return gates.question(now.state, now.config, ROLES[roles["ask"][0]].gate, subject)
    if roles["mend"]:
        return _follow_up(now, [ROLES[role].gate for role in roles["mend"]])
    if roles["judge"]:
        diff = _whole_diff(now)
        jobs = [Job("", role, "apply", [], "", ROLES[role].gate, subject, diff) for role in roles["judge"]]
        dispatched = event("dispatched", jobs=gates.numbered(now.state, jobs), wave=wave_values(now, 0, []), units=[])
        return preflight() or Dispatch(dispatched)
    if (paths := leftovers(now)) or now.unrecorded():
        what = "record the verdicts" if standing else "update the record"
        if any(path.endswith(".md") and path != now.plan_path for path in paths):
            what += " and the edited documents"
        return Commit(now.config.commits.about(what), paths, [], event("committed", what="verdicts"))
    return Done(_summary(now, standing))


def _follow_up(now: Situation, keys: list[str]) -> Append:
    taken = {box.id.casefold() for box in now.plan.boxes}
    ids = (f"F{number}" for number in count(1) if f"f{number}" not in taken)
    tasks = {
        next(ids): [f"Close a finding of the {key} gate", f"finding: {code_span(finding)}"]
        for key in keys
        for finding in now.state.gate(key).findings
    }
    return Append([edit_plan(append=tasks), event("followed", gates=keys, tasks=list(tasks))])


def _summary(now: Situation, standing: dict[str, gates.Standing]) -> str:
    state = now.state
    lines = [f"Every task of {now.change} is done and committed."]
    if state.waves:
        lines.append(
            f"What was built: git diff --stat {now.checkout.base(state.waves[0]['base'], now.plan_path)[:10]} HEAD"
        )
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
        lines.append(
            "Tell the user of these, once. If one is behaviour that the delta specs lack, offer to add it; "
            "if they agree, edit the specs yourself and run next again, which reviews and commits the edit:"
        )
        lines += [f"- {text[:200]}" for text in drift[:10]]
    return "\n".join([*lines, f"Next, when the user wants it: /{now.config.prefix}-archive {now.change}"])
