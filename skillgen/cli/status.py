from collections import Counter
from collections.abc import Iterator
from typing import Any

import click

from skillgen.cli.output import count, finish, json_option
from skillgen.errors import SkillgenError
from skillgen.project import find_project
from skillgen.run.change import Change
from skillgen.run.status import status

_SIGNS = {"done": "✓", "unverified": "?", "running": "▶", "blocked": "✗", "open": "·"}


@click.command("status")
@click.argument("name", metavar="[CHANGE]", required=False)
@json_option
def status_command(name: str | None, as_json: bool) -> None:
    """Show where a change stands, or list the changes."""
    if name:
        change = Change(name)
        data = status(change)
        finish(as_json, data, _detail(data, change), _tally(data))
    folders = [each for each in sorted(find_project().changes.glob("*")) if each.is_dir() and each.name != "archive"]
    rows = []
    for folder in folders:
        try:
            change = Change(str(folder))
            summary = _tally(status(change)) if change.plan_file.exists() else "no plan yet"
        except SkillgenError as error:
            summary = str(error).split("\n")[0]
        rows.append({"change": folder.name, "summary": summary})
    width = max((len(folder.name) for folder in folders), default=0)
    lines = [f"{row['change']:{width}}  {row['summary']}" for row in rows]
    finish(as_json, {"changes": rows}, lines, count(len(rows), "active change"))


def _tally(data: dict[str, Any]) -> str:
    states = Counter(task["state"] for task in data["tasks"])
    done = states.pop("done", 0) + states["unverified"]
    others = [f"{number} {state}" for state, number in states.items() if state != "open"]
    return ", ".join(
        [
            f"{done} of {count(len(data['tasks']), 'task')} done",
            *others,
            *["a question is open"] * len(data["questions"]),
        ]
    )


def _detail(data: dict[str, Any], change: Change) -> Iterator[str]:
    tasks = {task["id"]: task for task in data["tasks"]}
    seconds = {wave["number"]: wave["seconds"] for wave in data["waves"]}
    groups: dict[str, list[dict[str, Any]]] = {}
    for task in sorted(tasks.values(), key=lambda task: task["wave"] or 0):
        if task["wave"]:
            minutes, rest = divmod(round(seconds.get(task["wave"], 0)), 60)
            groups.setdefault(
                f"Wave {task['wave']}, committed after {f'{minutes}m ' * bool(minutes)}{rest}s", []
            ).append(task)
        elif task["state"] == "unverified":
            groups.setdefault("Ticked by hand", []).append(task)
    groups["Under way"] = [task for task in tasks.values() if task["state"] == "running"]
    groups["To come"] = [tasks[id] for wave in data["upcoming"] for id in wave if tasks[id]["state"] != "running"]
    yield f"{data['change']} ({data['mode']} plan, {data['tier']} tier)"
    width = max(map(len, tasks))
    for heading, members in groups.items():
        yield from ["", heading] * bool(members)
        for task in members:
            remarks = [task["state"]] * (task["state"] not in ("done", "open", "running"))
            remarks += [f"{task['attempts']} attempts"] * (task["attempts"] > 1)
            yield (
                f"  {_SIGNS.get(task['state'], '!')} {task['id']:{width}}  {task['title'][:70]}"
                + f" ({', '.join(remarks)})" * bool(remarks)
            )
            if task["evidence"] or task["failure"]:
                yield f"    {'':{width}}  " + (task["failure"] or f"passed: {'; '.join(task['evidence'])}")[:200]
    yield ""
    if data["gates"]:
        yield "Gates: " + ", ".join(
            f"{gate['gate']} {gate['outcome']} ({count(gate['rounds'], 'round')})" for gate in data["gates"]
        )
    if data["jobs"]:
        yield "Waiting for: " + ", ".join(" ".join([job["id"], job["role"], *job["tasks"][:3]]) for job in data["jobs"])
    yield from (f"Open question: {question['text']}" for question in data["questions"])
    if data["debt"]:
        yield f"Debt: {count(data['debt'], 'item')}; see {change.helper} debt"
    yield f"Next: {change.command('next')}"
