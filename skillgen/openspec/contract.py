"""The contract gate: all that a program can hold against a change's documents."""

from pathlib import Path
lazy import tempfile

from skillgen.config import load_config
from skillgen.openspec.bases import Bases, unsettled
from skillgen.openspec.deltas import stacked_on, without_purpose
from skillgen.plan.lint import lint_plan, uncovered
from skillgen.plan.model import Plan
from skillgen.plan.specs import delta_requirements
from skillgen.project import find_project, read_plan
from skillgen.rules import PLAN
lazy from skillgen.openspec import cli as openspec

_THIN = ("W020", "W021")  # A trivial fix needs no `files` or `verify`.


def findings(root: Path, folder: Path, plan: Plan | None, *, bases: Bases | None = None) -> list[str]:
    """Lint, coverage, OpenSpec's validation and a rehearsed archive, at once.

    `plan` is None when it cannot be read. `bases` are those stored at the proposal, if any: see `bases_of`.
    """
    found = plan_findings(root, folder / PLAN, plan)
    if openspec.installed():
        found += [f"OpenSpec: {each}" for each in _of_openspec(root, folder, bases or {})]
    return found


def plan_findings(root: Path, path: Path, plan: Plan | None) -> list[str]:
    config = load_config(root)
    found = lint_plan(read_plan(path), max_parallel=config.max_parallel, depth=find_project(root).depth)
    if plan:
        found += uncovered(plan, [each.name for each in delta_requirements(path.parent)])
        if config.tier(len(plan.tasks)) == "trivial":
            found = [each for each in found if each.code not in _THIN]
    return [each.show(path.name) for each in found]


def _of_openspec(root: Path, folder: Path, bases: Bases) -> list[str]:
    with tempfile.TemporaryDirectory() as copy:
        rehearsal = openspec.rehearse(root, folder.name, Path(copy), stacked_on(root, folder.name), strict=True)
    found = rehearsal.errors + unsettled(rehearsal.warnings, folder, bases)
    if not rehearsal.destination:  # OpenSpec would say this only in the next round.
        for capability in without_purpose(root, folder.name):
            found.append(f"{capability} is not under openspec/specs/, and a new capability needs a `## Purpose`")
    return found
