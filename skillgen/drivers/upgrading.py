"""What propose decides from when it upgrades a list that another tool keeps, outside OpenSpec."""

from functools import cached_property

from skillgen.files import fingerprint
from skillgen.openspec import contract
from skillgen.plan.edit import without_ticks
from skillgen.plan.model import Plan, PlanError
from skillgen.project import read_plan, shown
from skillgen.repo.change import Change


class OtherToolsPlan:
    """Its specs and design are that tool's business, so only the plan is asked for and judged."""

    brief = None
    context = ""
    has_proposal = False

    def __init__(self, change: Change) -> None:
        self._change = change
        self.folder = shown(change.folder)
        self.plan_name = change.plan_file.name
        self.missing: dict[str, str] = {}
        self.bases: dict[str, str] = {}
        self.debts: dict[str, str] = {}

    @cached_property
    def plan(self) -> Plan | None:
        try:
            return self._change.whole_plan
        except PlanError:
            return None

    @cached_property
    def findings(self) -> list[str]:
        return contract.plan_findings(self._change.root, self._change.plan_file, self.plan)

    def digest(self, *names: str) -> str:
        return fingerprint(without_ticks(read_plan(self._change.plan_file).decode(errors="replace")))
