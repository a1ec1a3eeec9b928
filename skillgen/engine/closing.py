"""The end of apply: the last pass over every command, the closing gates, follow-up tasks and the last commit."""

from collections.abc import Sequence
from itertools import count

from skillgen.config import Config
from skillgen.engine import gates, messages, preflight, questions
from skillgen.engine.checking import binding_checks, first_failure, trial_of
from skillgen.engine.events import Job, Swept
from skillgen.engine.facts import Followed, Landed, Reopened
from skillgen.engine.farewell import farewell
from skillgen.engine.progress import ticked_verifies
from skillgen.engine.schedule import is_for_a_person
from skillgen.engine.secrets import masked
from skillgen.engine.situation import Coverage, Situation, tier_of
from skillgen.engine.state import State
from skillgen.engine.steps import Append, Dispatch, Done, Halted, Land, Step, some
from skillgen.engine.work import Check
from skillgen.files import fingerprint, quoted
from skillgen.plan.edit import code_span
from skillgen.plan.model import Plan
from skillgen.rules import ROLES, judges_of


def subject_of(state: State, documents_digest: str) -> str:
    """A closing verdict stands until more of the change lands or its documents are edited."""
    return fingerprint(documents_digest, sorted(wave.id for wave in state.waves))


def standings(state: State, plan: Plan, config: Config, subject: str) -> dict[str, gates.Standing]:
    roles = judges_of("change", tier_of(state, plan, config))
    return {role: gates.standing(state, config, ROLES[role].gate, subject) for role in roles}


def finish(now: Situation) -> Step:
    """Every task that this run was to do is ticked or deferred."""
    if any(not is_for_a_person(now, task.id) for task in now.plan.open):
        return _last_commit(now, "update the record") or Done(farewell(now, []))
    if lists := now.repository.open_elsewhere:
        return _last_commit(now, "update the record") or _tracked_elsewhere(now, lists)
    subject = subject_of(now.state, now.repository.documents_digest)
    standing = standings(now.state, now.plan, now.config, subject)
    has_passed = bool(standing) and all(each == "passed" for each in standing.values())
    if not has_passed and now.state.swept != subject:
        return _last_pass(now, subject)
    roles = {kind: [role for role in standing if standing[role] == kind] for kind in ("ask", "mend", "judge")}
    if roles["ask"]:
        return gates.question(now.state, now.config, ROLES[roles["ask"][0]].gate, subject)
    if roles["mend"]:
        return _follow_up(now, [ROLES[role].gate for role in roles["mend"]], subject)
    if roles["judge"]:
        preflight.require_consent(now)
        return Dispatch([Job("", role, [], gate=ROLES[role].gate, subject=subject) for role in roles["judge"]])
    what = "record the verdicts" if standing else "update the record"
    return _last_commit(now, what) or Done(farewell(now, list(standing)))


def _tracked_elsewhere(now: Situation, lists: Sequence[str]) -> Halted:
    verb = "run" if now.in_rooms else "next"
    return Halted(
        f"The change's OpenSpec schema also tracks {some(lists)}, where tasks are open. "
        f"Apply each by its path, as in `{now.helper} {verb} {quoted(lists[0])}`; then run {now.again}"
    )


def _last_pass(now: Situation, subject: str) -> Step:
    """Later work may have broken an earlier tick. That task is reopened once; after that the user decides."""
    verifies = ticked_verifies(now.state, now.plan)
    if verifies:
        preflight.require_consent(now)
    failure = first_failure(now, trial_of(now), [Check(verify.command) for verify in verifies])
    if not failure:
        red = first_failure(now, trial_of(now), _new_checks(now))
        return questions.red(now, red) if red else Append([Swept(subject)])
    if failure.setup:
        return questions.red(now, failure)
    verify = next(each for each in verifies if each.command == failure.check.command)
    tasks = verify.tasks[-1:]
    if now.state.broken.issuperset(tasks):
        return questions.broken_again(now, verify, failure)
    message = messages.about(now.config, now.name, f"reopen {some(tasks)}, whose command no longer passes")
    untick = sorted(now.plan.reopened_with(tasks))
    return Land(message, Landed("documents"), untick=untick, facts=[Reopened(tasks, broken=True)])


def _new_checks(now: Situation) -> list[Check]:
    """Checks are fixed at a dispatch, so those that the last work itself brought have never run."""
    if not now.state.waves:
        return []
    passed = {command for tick in now.state.waves[-1].ticks for command in tick.commands}
    return [check for check in binding_checks(now) if masked(check.command) not in passed]


def _follow_up(now: Situation, keys: Sequence[str], subject: str) -> Land:
    taken = {box.id.casefold() for box in now.plan.boxes}
    ids = (f"F{number}" for number in count(1) if f"f{number}" not in taken)
    tasks = {}
    for key in keys:
        for finding in now.state.gates[key].findings:
            tasks[next(ids)] = [f"Close a finding of the {key} gate", f"finding: {code_span(masked(finding))}"]
    message = messages.about(now.config, now.name, f"add the follow-up tasks {some(list(tasks))}")
    is_current = now.state.gates[ROLES["tester"].gate].subject == subject
    followed = Followed(list(keys), list(tasks), fingerprint(now.repository.coverage.digests) if is_current else "")
    return Land(message, Landed("verdicts"), append=tasks, facts=[followed])


def to_repeat(state: State, coverage: Coverage) -> list[str]:
    """The follow-up tasks, if nothing else has changed since the tester's last round. It then repeats only those."""
    followed = state.followed
    if not followed or followed.requirements != fingerprint(coverage.digests):
        return []
    if state.gates[ROLES["tester"].gate].judged_at > followed.at:
        return []
    later = [landing for landing in state.landings if landing.at > followed.at]
    is_all = all(tick.task in followed.tasks for landing in later for tick in landing.ticks)
    return followed.tasks if is_all and not any(landing.reverses for landing in later) else []


def _last_commit(now: Situation, what: str) -> Land | None:
    documents = now.repository.documents
    chores = list(now.plan.ticked_with([]))  # Commits that were still open when their work was already in.
    if not documents and not chores and not now.repository.has_unlanded_facts:
        return None
    if any(path.endswith(".md") and path != now.layout.plan for path in documents):
        what += " and the edited documents"
    return Land(messages.about(now.config, now.name, what), Landed("verdicts"), tick=chores)
