"""The report of a run that has halted."""

from pathlib import Path

from skillgen.briefs.briefing import explain
from skillgen.engine.steps import Halted
from skillgen.files import quoted, write_atomic
from skillgen.repo.change import Change
from skillgen.reports.remarks import stashes
from skillgen.templating import Templates


def halted_report(change: Change, phase: str, halted: Halted) -> Path:
    blocked = [
        {
            "ids": ids,
            "failures": [explain(failure, 800) for failure in change.state.tasks[ids[0]].failures],
            "note": change.command("note", "'GUIDANCE'", *(f"--task {quoted(id)}" for id in ids)),
        }
        for ids in _by_last_failure(change, halted).values()
    ]
    values = {"change": change.name, "reason": halted.text, "blocked": blocked, "stashes": list(stashes(change))}
    templates = Templates(change.config, change.helper)
    text = templates.render("halted.md.j2", **values, resume=change.again(phase), is_run=change.verb == "run")
    path = change.desk_file("halted.md")
    write_atomic(path, text)
    return path


def _by_last_failure(change: Change, halted: Halted) -> dict[str, list[str]]:
    """Tasks that were one job are reported together."""
    groups: dict[str, list[str]] = {}
    for id in halted.tasks:
        groups.setdefault(change.state.tasks[id].failures[-1].id, []).append(id)
    return groups
