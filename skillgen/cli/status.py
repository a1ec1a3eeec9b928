from collections import Counter
from collections.abc import Iterator
from pathlib import Path, PurePosixPath
from typing import NamedTuple

import click

from skillgen.cli.output import count, duration, finish, json_option, plain
from skillgen.cli.style import Look, Style, columns, terminal_style
from skillgen.errors import SkillgenError
from skillgen.project import change_name, find_project
from skillgen.reports.status import Status, TaskStatus, status
from skillgen.reports.viewing import viewed
from skillgen.rules import PLAN
lazy from skillgen.vendored import helper

_SIGNS: dict[str, tuple[Look, str]] = {
    "done": ("good", "✓"),
    "unverified": ("warning", "?"),
    "running": ("name", "▶"),
    "reported": ("name", "▶"),
    "held": ("name", "▶"),
    "blocked": ("error", "✗"),
    "open": ("quiet", "·"),
}
_FOR_THE_USER: tuple[Look, str] = ("warning", "!")
_UNDER_WAY = ("running", "reported", "held")
_LONGEST_REASON = 200


class _Row(NamedTuple):
    change: str
    summary: str


@click.command("status")
@click.argument("name", metavar="[CHANGE]", required=False)
@json_option
def status_command(name: str | None, as_json: bool) -> None:
    """Show where a change stands, or list the changes."""
    style = terminal_style()
    if name:
        with viewed(name) as change:
            found = status(change)
        finish(as_json, plain(found), _detail(found, style), _tally(found))
    project = find_project()
    folders = [each for each in sorted(project.changes.glob("*")) if each.is_dir() and each.name != "archive"]
    rows = [_row(plan) for plan in (*(folder / PLAN for folder in folders), *project.other_plans())]
    finish(as_json, {"changes": plain(rows)}, _listing(rows, style), count(len(rows), "active change"))


def _row(plan: Path) -> _Row:
    try:
        with viewed(str(plan)) as change:
            found = status(change)
    except SkillgenError as error:
        return _Row(change_name(plan), str(error).split("\n")[0])
    return _Row(change_name(plan), _tally(found))


def _listing(rows: list[_Row], style: Style) -> Iterator[str]:
    width = max((columns(row.change) for row in rows), default=0)
    for row in rows:
        yield style.line(("name", row.change), " " * (width + 2 - columns(row.change)), ("title", row.summary))


def _tally(found: Status) -> str:
    if not found.mode:
        return "no plan yet"
    states = Counter(task.state for task in found.tasks)
    parts = [f"{states['done'] + states['unverified']} of {count(len(found.tasks), 'task')} done"]
    parts += [f"{number} {state}" for state, number in states.items() if state not in ("done", "open")]
    if found.stacked_on:
        parts.append(f"stacked on {' and '.join(found.stacked_on)}")
    if found.questions:
        parts.append("a question is open")
    return ", ".join(parts)


def _detail(found: Status, style: Style) -> Iterator[str]:
    about = f" ({found.mode} plan, {found.tier} tier)" if found.mode else ""
    where = f", on the branch {found.branch}" if found.branch else ""
    yield from (style.line(("heading", found.change), about, where), "")
    yield from _tasks(found, style)
    yield from _gates(found)
    yield from _jobs(found)
    for question in found.questions:
        yield style.line(("warning", "Open question: "), question.text)
    yield from found.remarks
    if found.stacked_on:
        yield f"Stacked: it can be archived only after {', then '.join(found.stacked_on)}."
    if found.debt:
        yield f"Debt: {count(found.debt, 'item')}; see {helper()} debt"
    yield style.line(("heading", "Next: "), found.next)


def _groups(found: Status) -> dict[str, list[TaskStatus]]:
    """The tasks under each heading, from the past to the future."""
    waves = {wave.number: f"Wave {wave.number}, committed after {duration(wave.seconds)}" for wave in found.waves}
    headings = (*waves.values(), "Ticked by hand", "Under way", "To come")
    groups: dict[str, list[TaskStatus]] = {heading: [] for heading in headings}
    turn = {id: number for number, wave in enumerate(found.upcoming) for id in wave}
    for task in sorted(found.tasks, key=lambda task: turn.get(task.id, len(turn))):
        if task.state in _UNDER_WAY:
            groups["Under way"].append(task)
        elif task.state in ("done", "unverified"):
            groups[waves.get(task.wave or 0, "Ticked by hand")].append(task)
        else:
            groups["To come"].append(task)
    return {heading: tasks for heading, tasks in groups.items() if tasks}


def _tasks(found: Status, style: Style) -> Iterator[str]:
    width = max((columns(task.id) for task in found.tasks), default=0)
    logs = {id: log.path for log in found.logs if log.role == "worker" for id in log.tasks}  # The latest of each.
    for heading, tasks in _groups(found).items():
        yield style.line(("heading", heading))
        for task in tasks:
            yield _headline(task, width, style)
            for look, label, text in _details(task, logs.get(task.id)):
                yield style.line(" " * (width + 6), (look, label), text)
        yield ""


def _headline(task: TaskStatus, width: int, style: Style) -> str:
    notes = [] if task.state in ("done", "open", "running") else [task.state]
    if task.attempts > 1:
        notes.append(f"{task.attempts} attempts")
    gap = " " * (width + 2 - columns(task.id))
    ending = f" ({', '.join(notes)})" if notes else ""
    sign = _SIGNS.get(task.state, _FOR_THE_USER)
    return style.line("  ", sign, " ", ("name", task.id), gap, ("title", task.title), ("warning", ending))


def _details(task: TaskStatus, log: str | None) -> Iterator[tuple[Look, str, tuple[Look, str]]]:
    """Each with its label. A command or a path is never cut, since it is there to be copied."""
    if task.failure:
        yield "error", "failed: ", ("title", " ".join(task.failure.split())[:_LONGEST_REASON])
    elif task.evidence:
        yield "quiet", "passed: ", ("title", "; ".join(task.evidence))
    if task.reproduce:
        yield "quiet", "to see it again: ", ("plain", task.reproduce)
    if log and (task.failure or task.state in _UNDER_WAY):
        yield "quiet", "transcript: ", ("plain", log)


def _gates(found: Status) -> Iterator[str]:
    by_outcome: dict[str, list[str]] = {}
    for gate in found.gates:
        rounds = f" ({gate.rounds} rounds)" if gate.rounds > 1 else ""
        by_outcome.setdefault("outdated" if gate.outdated else gate.outcome, []).append(gate.gate + rounds)
    for outcome, names in by_outcome.items():
        yield f"Gates, {outcome}: {', '.join(names)}"


def _jobs(found: Status) -> Iterator[str]:
    if found.jobs:
        yield "Waiting for: " + ", ".join(" ".join([job.id, job.role, *job.tasks[:3]]) for job in found.jobs)
    if found.logs:
        yield f"Transcripts, in {PurePosixPath(found.logs[0].path).parent}/"
    by_subject: dict[str, list[str]] = {}
    for log in found.logs:
        name = PurePosixPath(log.path).name
        is_review = bool(log.tasks) and log.role != "worker"
        subject = log.tasks[0] if log.tasks else log.role
        by_subject.setdefault(subject, []).append(f"{name} ({log.role})" if is_review else name)
    for subject, names in by_subject.items():
        yield f"  {subject}: {', '.join(names)}"
