from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import click

from skillgen.cli.output import count, finish, json_option
from skillgen.errors import SkillgenError
from skillgen.project import change_name, find_project
from skillgen.repo.change import Change
from skillgen.reports.status import status
from skillgen.rules import PLAN

_SIGNS = {"done": "✓", "unverified": "?", "running": "▶", "reported": "▶", "held": "▶", "blocked": "✗", "open": "·"}
_UNDER_WAY = ("running", "reported", "held")


@click.command("status")
@click.argument("name", metavar="[CHANGE]", required=False)
@json_option
def status_command(name: str | None, as_json: bool) -> None:
    """Show where a change stands, or list the changes."""
    if name:
        change = Change(name)
        data = status(change)
        finish(as_json, data, _detail(data, change), _tally(data))
    project = find_project()
    folders = [each for each in sorted(project.changes.glob("*")) if each.is_dir() and each.name != "archive"]
    plans = [*(folder / PLAN for folder in folders), *project.other_plans()]
    rows = [{"change": change_name(plan), "summary": _summary(plan)} for plan in plans]
    width = max((len(row["change"]) for row in rows), default=0)
    lines = [f"{row['change']:{width}}  {row['summary']}" for row in rows]
    finish(as_json, {"changes": rows}, lines, count(len(rows), "active change"))


def _summary(plan: Path) -> str:
    try:
        change = Change(str(plan))
        return _tally(status(change)) if change.plan_file.exists() else "no plan yet"
    except SkillgenError as error:
        return str(error).split("\n")[0]


def _tally(data: dict[str, Any]) -> str:
    states = Counter(task["state"] for task in data["tasks"])
    parts = [f"{states['done'] + states['unverified']} of {count(len(data['tasks']), 'task')} done"]
    parts += [f"{number} {state}" for state, number in states.items() if state not in ("done", "open")]
    return ", ".join([*parts, "a question is open"] if data["questions"] else parts)


def _groups(data: dict[str, Any]) -> dict[str, list[dict[str, Any]]]:
    """The tasks under each heading, from the past to the future."""
    tasks = {task["id"]: task for task in data["tasks"]}
    groups = {}
    for wave in data["waves"]:
        minutes, seconds = divmod(round(wave["seconds"]), 60)
        took = f"{minutes}m {seconds}s" if minutes else f"{seconds}s"
        members = [tasks[id] for id in wave["tasks"] if id in tasks and tasks[id]["wave"] == wave["number"]]
        groups[f"Wave {wave['number']}, committed after {took}"] = members
    groups["Ticked by hand"] = [task for task in tasks.values() if task["state"] == "unverified" and not task["wave"]]
    groups["Under way"] = [task for task in tasks.values() if task["state"] in _UNDER_WAY]
    groups["To come"] = [tasks[id] for wave in data["upcoming"] for id in wave if tasks[id]["state"] not in _UNDER_WAY]
    return {heading: members for heading, members in groups.items() if members}


def _rows(task: dict[str, Any], width: int) -> Iterator[str]:
    remarks = [] if task["state"] in ("done", "open", "running") else [task["state"]]
    if task["attempts"] > 1:
        remarks.append(f"{task['attempts']} attempts")
    row = f"  {_SIGNS.get(task['state'], '!')} {task['id']:{width}}  {task['title'][:70]}"
    yield f"{row} ({', '.join(remarks)})" if remarks else row
    if task["evidence"] or task["failure"]:
        yield " " * (width + 6) + (task["failure"] or f"passed: {'; '.join(task['evidence'])}")[:200]
    if task["reproduce"]:
        yield " " * (width + 6) + f"to see it again: {task['reproduce']}"


def _detail(data: dict[str, Any], change: Change) -> Iterator[str]:
    yield f"{data['change']} ({data['mode']} plan, {data['tier']} tier)\n"
    width = max((len(task["id"]) for task in data["tasks"]), default=0)
    for heading, tasks in _groups(data).items():
        yield from (heading, *(row for task in tasks for row in _rows(task, width)), "")
    gates: dict[str, list[str]] = {}
    for gate in data["gates"]:
        rounds = f" ({gate['rounds']} rounds)" if gate["rounds"] > 1 else ""
        gates.setdefault(gate["outcome"], []).append(gate["gate"] + rounds)
    yield from (f"Gates, {outcome}: {', '.join(names)}" for outcome, names in gates.items())
    if data["jobs"]:
        yield "Waiting for: " + ", ".join(" ".join([job["id"], job["role"], *job["tasks"][:3]]) for job in data["jobs"])
    yield from (f"Open question: {question['text']}" for question in data["questions"])
    yield from data["remarks"]
    if data["debt"]:
        yield f"Debt: {count(data['debt'], 'item')}; see {change.helper} debt"
    question, jobs = change.state.question, change.state.pending()
    yield f"Next: {question.again if question else change.again(jobs[0].phase if jobs else 'apply')}"
