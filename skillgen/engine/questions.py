"""What apply asks the user. Each option carries the events that choosing it appends, so `answer` needs no logic."""

from collections.abc import Sequence

from skillgen.engine import events, facts
from skillgen.engine.failing import blocked, describe
from skillgen.engine.leftovers import left_open, optional_tasks
from skillgen.engine.progress import terms, upgrade_hint
from skillgen.engine.situation import Situation
from skillgen.engine.steps import STOP, Ask, Option, some
from skillgen.engine.units import Unit
from skillgen.files import quoted


def _listed(commands: Sequence[str]) -> str:
    return "".join(f"\n  {command}" for command in commands)


def start(now: Situation, commands: Sequence[str], waves: Sequence[Sequence[str]]) -> Ask:
    branch = now.repository.branch
    lines = [
        f"Apply {now.change} on the branch {branch}, with a commit for each wave?",
        f"Waves: {some([f'[{some(wave)}]' for wave in waves], 12) or 'none is left'}",
        *left_open(now.plan),
        *(f"Line {finding.line}: {finding.message}." for finding in now.plan.warnings),
        *upgrade_hint(now.plan, now.config),
    ]
    if earlier := now.repository.stacked_on:
        lines.append(f"It builds on {some(earlier)}, which should be applied first.")
    if now.agent:
        lines.append(f"Agent: {now.agent}")
    if now.config.checks is None and now.checks:
        lines.append("The project's checks were detected; `checks` in skillgen.yaml sets them.")
    elif now.config.checks is None and now.repository.has_tests:
        lines.append("The project has tests, but no way to run them was found; set `checks` in skillgen.yaml.")
    lines.append(f"Commands that the helper will run:{_listed(commands) or ' none, so every task will be unverified'}")
    go = [events.Confirmed(list(commands), branch, now.repository.tip, now.agent)]
    options = [Option("go", "Start on this branch", go), Option("branch", "Start on a new branch", go)]
    optional = optional_tasks(now.plan)
    if optional:
        options.append(Option("all", "Start on this branch, with the optional tasks", [*go, events.Opted(optional)]))
    return Ask("start", "\n".join(lines), [*options, STOP])


def commands(unseen: Sequence[str]) -> Ask:
    text = f"The helper is about to run commands that you have not seen:{_listed(unseen)}"
    return Ask("commands", text, [Option("go", "Run them", [events.Confirmed(list(unseen))]), STOP])


def dispatch(jobs: Sequence[events.Job]) -> Ask:
    names = [" ".join([job.role, *job.tasks]) for job in jobs]
    return Ask("dispatch", f"Dispatch {some(names)}?", [Option("go", "Go on", [events.Confirmed([])]), STOP])


def with_output(now: Situation, text: str, run: events.Checked) -> str:
    output = now.repository.output(run.log)
    return f"{text} All its output is in {run.log}" + (f", and ends:\n{output}" if output else ".")


def red(now: Situation, run: events.Checked) -> Ask:
    text = with_output(now, f"The branch fails with no task's work: {describe(run)}.", run)
    options = [Option("retry", "Mend it first, and commit the fix; then run it again", [events.Retried()])]
    if not run.setup:
        advisory = facts.Advisory(run.check.command)
        options.append(Option("accept", "Go on; this check is advisory from now on", [advisory]))
    return Ask("red", text, [*options, STOP])


def red_in_room(now: Situation, run: events.Checked) -> Ask:
    text = with_output(
        now, f"The checks pass in your checkout, but on a clean copy of the commit {describe(run)}.", run
    )
    options = [
        Option("retry", "I have committed what it needs, or set `setup` or `carry`: run it again", [events.Retried()]),
        STOP,
        Option("checkout", "Run commands in my checkout, where they also see uncommitted files", [events.Unisolated()]),
    ]
    return Ask("room", text, options)


def users_edits(paths: dict[str, list[str]]) -> Ask:
    """`paths` are by task."""
    listing = some([path for each in paths.values() for path in each])
    text = (
        f"You have uncommitted work in files that a task changes: {listing}. "
        "To keep it apart, stop, and commit or stash it."
    )
    included = [events.Included(task, each) for task, each in paths.items()]
    return Ask("edits", text, [Option("include", "Include it in the task's commit", included), STOP], "stop")


def secrets(unit: Unit, paths: list[str]) -> Ask:
    text = f"The work of {some(unit.tasks)} has a new file that is named like a secret: {some(paths)}."
    without = Option("without", "Leave it out of the commit", [events.Ruled(unit.id, paths, commit=False)])
    commit = Option("commit", "It holds no secret: commit it", [events.Ruled(unit.id, paths, commit=True)])
    return Ask("secret", text, [without, commit, STOP])


def changed(unit: Unit, paths: list[str]) -> Ask:
    text = f"{some(paths)} changed in your checkout, and the work of {some(unit.tasks)} would overwrite that."
    if not unit.on_disk:
        return Ask("changed", text, [Option("retry", "I have committed or stashed my edit: go on"), STOP])
    keep = Option("keep", "Commit what was checked, and leave the edit on the disk", [events.Kept(unit.id, paths)])
    include = Option("include", "Make the edit part of the task, and check it again", [events.Recalled(unit.id)])
    return Ask("changed", text, [keep, include, STOP])


def spec_problem(now: Situation, report: events.Reported) -> Ask:
    text = (
        f"The worker of {some(report.tasks)} found a problem in the spec, which is yours to settle:\n{report.summary}"
    )
    resolved = events.Resolved(report.tasks)
    skipped = blocked(now, report.tasks[0], report.tasks, report.summary)
    retry = Option("retry", "I have corrected the spec, or left a note: try again", [resolved])
    skip = Option("skip", "Leave it blocked, and go on with the rest", [skipped, resolved])
    return Ask("spec", text, [retry, skip, STOP])


def _vouching(now: Situation, id: str) -> events.Resolved:
    return events.Resolved([id], done=True, terms=terms(now.plan, [id]))


def needs_user(now: Situation, id: str, summary: str) -> Ask:
    deferred = facts.Deferred(id, terms(now.plan, [id]))
    options = [
        Option("done", "I have done it: tick it, unverified", [_vouching(now, id)]),
        Option("defer", "I will do it later: go on to the closing reviews", [deferred]),
        Option("retry", "A worker can do it now", [events.Resolved([id])]),
        STOP,
    ]
    return Ask("person", f"Only a person can do {id}: {now.plan.tasks[id].title}\n{summary}", options, "defer")


def broken_again(now: Situation, verify: events.Verify, run: events.Checked) -> Ask:
    text = with_output(now, f"The command of {some(verify.tasks)} no longer passes: {describe(run)}.", run)
    options = [
        Option("retry", "I have put it right and committed: run it again", [events.Retried()]),
        Option("retire", "Later work has made it untrue: retire the command", [facts.Retired(verify.command)]),
        STOP,
    ]
    return Ask("broken", text, options)


def still_broken(now: Situation, id: str, verifies: Sequence[events.Verify]) -> Ask:
    commands = [verify.command for verify in verifies]
    text = (
        f"Later work broke the command of {id}, and no worker could make it pass again:{_listed(commands)}\n"
        f"To try once more, stop, and run: {now.helper} note {now.change} 'GUIDANCE' --task {quoted(id)}"
    )
    retired = [*map(facts.Retired, commands), _vouching(now, id)]
    retire = Option("retire", "Later work has made it untrue: retire the command, and tick the task", retired)
    return Ask("broken", text, [retire, STOP], "stop")
