"""An account of a change for its reviewer. It quotes the documents and the record, never a note or a report."""

from collections import Counter
from dataclasses import dataclass, replace

from skillgen.engine.assurance import Basis, Verdict, basis, closing_verdicts
from skillgen.engine.debt import still_open
from skillgen.engine.leftovers import left_open
from skillgen.engine.revisions import outdated
from skillgen.plan.mermaid import flowchart
from skillgen.plan.model import Box, Plan
from skillgen.plan.specs import covered, sections
from skillgen.plan.waves import schedule
from skillgen.project import read_text
from skillgen.repo.change import Change, active_or_archived
from skillgen.reports.cost import Figures, total_of
lazy from skillgen.reports.description import description

_MOST_DRAWN = 480  # Lines. Mermaid refuses more than 500 edges.


@dataclass(frozen=True)
class TaskSummary:
    id: str
    title: str
    basis: Basis
    commands: list[str]  # Those that passed when it was ticked, apart from the checks that every tick passed.
    reviewed: bool
    outdated: bool  # Its text or one of its requirements was edited after the tick.


@dataclass(frozen=True)
class RequirementSummary:
    capability: str
    name: str
    operation: str
    tasks: list[str]


@dataclass(frozen=True)
class Debt:
    id: str
    priority: str
    text: str


@dataclass(frozen=True)
class Summary:
    change: str
    archived: bool
    why: str
    requirements: list[RequirementSummary]
    tasks: list[TaskSummary]
    checks: list[str]  # Those that every tick passed.
    verdicts: dict[str, Verdict]  # By the role that judges each closing gate.
    advisory: list[str]
    retired: list[str]
    remarks: list[str]
    debt: list[Debt]
    cost: Figures
    graph: str  # In Mermaid. Empty if there is nothing to draw, or too much.

    @property
    def markdown(self) -> str:
        """A pull request's description."""
        return description(self)


def summarize_change(change: str) -> Summary:
    """Of an active or archived change, given its name or path."""
    return summary_of(active_or_archived(change))


def summary_of(change: Change) -> Summary:
    plan, state = change.plan, change.state
    checks = _shared_checks(change)
    edited = outdated(state, plan, change.coverage())
    return Summary(
        change=change.name,
        archived=change.is_archived,
        why=_why(change),
        requirements=_requirements(change),
        tasks=[_task(change, task, checks, is_outdated=task.id in edited) for task in plan.tasks.values()],
        checks=checks,
        verdicts=closing_verdicts(state, plan, change.config, change.documents_digest()),
        advisory=sorted(state.advisory),
        retired=sorted(state.retired),
        remarks=[*left_open(plan), *_overrides(change)],
        debt=[Debt(id, debt.priority, debt.text) for id, debt in still_open([state]).items()],
        cost=total_of(change),
        graph=_graph(plan),
    )


def _why(change: Change) -> str:
    """The proposal's Why, or else its first section."""
    path = change.folder / "proposal.md"
    if not path.is_file():
        return ""
    source = read_text(path)
    parts = [(heading, body) for level, heading, body in sections(source) if level > 1]
    named = [body for heading, body in parts if heading.casefold().startswith("why")]
    return next(iter([*named, *(body for _, body in parts)]), source.strip())


def _requirements(change: Change) -> list[RequirementSummary]:
    requirements, plan = change.requirements(), change.plan
    tasks: dict[str, list[str]] = {each.name: [] for each in requirements}
    for task in plan.tasks.values():
        for name in covered(plan.lineage(task), tasks):
            tasks[name].append(task.id)
    return [RequirementSummary(each.capability, each.name, each.operation, tasks[each.name]) for each in requirements]


def _shared_checks(change: Change) -> list[str]:
    lists = [tick.commands for tick in change.state.ticks.values() if tick.commands]
    counts = Counter(command for commands in lists for command in dict.fromkeys(commands))
    own = {box.verify for box in change.plan.boxes}
    return [command for command, count in counts.items() if count == len(lists) and command not in own]


def _task(change: Change, task: Box, checks: list[str], *, is_outdated: bool) -> TaskSummary:
    state = change.state
    tick = state.ticks.get(task.id) if task.done else None
    commands = [command for command in dict.fromkeys(tick.commands if tick else []) if command not in checks]
    return TaskSummary(task.id, task.title, basis(state, task), commands, bool(tick and tick.reviewed), is_outdated)


def _overrides(change: Change) -> list[str]:
    overridden = [landing for landing in change.state.landings if landing.override]
    return [f'Archived in spite of a refusal, because "{landing.override}".' for landing in overridden]


def _graph(plan: Plan) -> str:
    """Labels keep only words, since Mermaid's own escapes read as references to issues."""
    if len(plan.tasks) < 2:
        return ""
    boxes = tuple(replace(box, title=_words(box.title)) for box in plan.boxes)
    waves = schedule(plan, dict.fromkeys(plan.tasks, ()), len(plan.tasks)).waves
    lines = list(flowchart(replace(plan, boxes=boxes), waves, heading="Step"))
    return "\n".join(lines) if len(lines) <= _MOST_DRAWN else ""


def _words(title: str) -> str:
    return " ".join("".join(char if char.isalnum() or char in "._," else " " for char in title[:60]).split())
