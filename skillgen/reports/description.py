"""A summary, and the result of `verify`, as Markdown for GitHub."""

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from skillgen.engine.assurance import Basis, Verdict
from skillgen.reports.markup import code, prose

if TYPE_CHECKING:
    from skillgen.reports.summary import Summary, TaskSummary
    from skillgen.reports.verify import Verification

LONGEST = 60_000  # In bytes. GitHub takes 65,536 characters, and a person may want to add some.

_ROWS_SHOWN = (2000, 500, 200, 100, 50, 20, 5)
_WHY_SHOWN = 3000
_EVIDENCE: dict[Basis, str] = {
    "checked": "passed the project's checks",
    "reviewed": "",
    "person": "done by a person",
    "unverified": "**unverified**",
    "deferred": "left to a person",
    "open": "open",
}
_CAVEATS: dict[Basis, str] = {
    "open": "Open",
    "deferred": "Left to a person",
    "person": "Done by a person, on their word",
    "unverified": "Unverified, as no command was seen to depend on the work and no reviewer saw it",
    "reviewed": "Reviewed, but no command was seen to depend on the work",
}
_VERDICTS: dict[Verdict, str] = {
    "passed": "passed",
    "accepted": "did not pass, and was accepted by the user",
    "failed": "**did not pass**",
    "outdated": "**passed, but the change has been altered since**",
    "missing": "**has not judged it yet**",
}


def description(summary: Summary) -> str:
    """Where the whole is too long, the graph goes first, and then the ends of the lists."""
    text = _join(_blocks(summary, _ROWS_SHOWN[0], with_graph=True))
    for most in _ROWS_SHOWN:
        if len(text.encode()) <= LONGEST:
            break
        text = _join(_blocks(summary, most, with_graph=False))
    return text


def _join(blocks: Iterator[str]) -> str:
    return "\n\n".join(blocks) + "\n"


def _blocks(summary: Summary, most: int, *, with_graph: bool) -> Iterator[str]:
    done = sum(task.basis not in ("open", "deferred") for task in summary.tasks)
    archived = " It is archived." if summary.archived else ""
    yield f"The change {code(summary.change)} has {done} of {len(summary.tasks)} tasks done.{archived}"
    if summary.why:
        yield from ("## Why", *_paragraphs(summary.why))
    rows = {task.id: _task(task) for task in summary.tasks}
    covering = {id for requirement in summary.requirements for id in requirement.tasks}
    others = [row for id, row in rows.items() if id not in covering]
    yield from _section("Requirements", list(_requirements(summary, rows)), most)
    yield from _section("Other tasks" if covering else "Tasks", others, most)
    yield from _section("Verdicts", list(_verdicts(summary)), most)
    yield from _section("Unverified, or left to a person", list(_caveats(summary)), most)
    yield from _section("Debt", [f"- {prose(f'{d.id} {d.priority}: {d.text}', 400)}" for d in summary.debt], most)
    if summary.cost.jobs:
        yield from ("## Cost", _cost(summary))
    if summary.graph and with_graph:
        yield from ("## Graph", f"```mermaid\n{summary.graph}\n```")


def _section(heading: str, rows: Sequence[str], most: int) -> Iterator[str]:
    if rows:
        rest = [f"- and {len(rows) - most} more"] if rows[most:] else []
        yield from (f"## {heading}", "\n".join([*rows[:most], *rest]))


def _paragraphs(text: str) -> Iterator[str]:
    """Paragraphs and bullets keep their places."""
    shown = text if len(text) <= _WHY_SHOWN else text[:_WHY_SHOWN] + "…"
    for block in re.split(r"\n\s*\n", shown):
        opening, *bullets = re.split(r"(?m)^ *[-*+] ", block)
        lines = [prose(opening, _WHY_SHOWN), *(f"- {prose(bullet, _WHY_SHOWN)}" for bullet in bullets)]
        yield "\n".join(filter(None, lines))


def _task(task: TaskSummary) -> str:
    evidence = [_EVIDENCE[task.basis], "reviewed" if task.reviewed else ""]
    if task.commands and task.basis == "checked":
        evidence[0] = f"passed {', '.join(map(code, task.commands[:4]))}"
    box = " " if task.basis in ("open", "deferred") else "x"
    return f"- [{box}] {prose(f'{task.id} {task.title}')} ({'; '.join(filter(None, evidence))})"


def _requirements(summary: Summary, rows: dict[str, str]) -> Iterator[str]:
    for each in summary.requirements:
        yield f"- **{prose(each.name)}** ({each.operation.lower()}, in {code(each.capability)})"
        yield from (f"  {rows[id]}" for id in each.tasks)


def _verdicts(summary: Summary) -> Iterator[str]:
    for command in summary.checks:
        yield f"- {code(command)} passed with each task that skillgen committed."
    for role, verdict in summary.verdicts.items():
        yield f"- {role.capitalize()}: {_VERDICTS[verdict]}."


def _caveats(summary: Summary) -> Iterator[str]:
    groups = {text: [task for task in summary.tasks if task.basis == basis] for basis, text in _CAVEATS.items()}
    groups["Its text or requirements were edited after the tick"] = [task for task in summary.tasks if task.outdated]
    for text, tasks in groups.items():
        if tasks:
            yield f"- {text}: {prose(', '.join(task.id for task in tasks), 600)}"
    yield from (f"- Advisory check, which was red and did not block: {code(each)}" for each in summary.advisory)
    yield from (f"- Retired command: {code(each)}" for each in summary.retired)
    yield from (f"- {prose(each, 600)}" for each in summary.remarks)


def _cost(summary: Summary) -> str:
    cost = summary.cost
    parts = [f"Jobs: {cost.jobs}."]
    if cost.seconds is not None:
        parts.append(f"Agents' time: {cost.seconds / 60:,.1f} min.")
    kinds = {"in": cost.input, "out": cost.output, "read from a cache": cost.cache_read}
    tokens = [f"{count:,} {kind}" for kind, count in kinds.items() if count is not None]
    if tokens:
        parts.append(f"Tokens: {', '.join(tokens)}.")
    parts.append("The host gave no price." if cost.usd is None else f"Price: {cost.usd:,.2f} USD.")
    return " ".join(parts)


def job_page(result: Verification, summaries: Sequence[Summary]) -> str:
    """The commands' output is left to the job's log."""
    rows = [f"- ✗ {prose(f'{each.change}: {each.text}', 600)}" for each in result.problems]
    for each in sorted(result.commands, key=lambda each: not each.exit):
        owners = [*each.tasks, *(["the project's checks"] if each.is_check else [])]
        advisory = ", advisory" if each.is_advisory else ""
        rows.append(f"- {'✗' if each.exit else '✓'} {code(each.command)} ({prose(', '.join(owners))}{advisory})")
    blocks = [f"# skillgen verify {'passed' if result.ok else 'failed'}", *_section("Results", rows, _ROWS_SHOWN[2])]
    for summary in summaries:
        blocks += [f"# {prose(summary.change)}", summary.markdown]
    return _join(iter(blocks))
