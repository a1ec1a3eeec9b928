"""The project's debt, across its active and archived changes."""

from pathlib import Path

from skillgen.engine.debt import listing, still_open
from skillgen.engine.facts import Owed, Paid
from skillgen.engine.secrets import masked
from skillgen.engine.state import State
from skillgen.errors import SkillgenError, nearest
from skillgen.files import write_atomic
from skillgen.project import Project
from skillgen.repo.change import Change
from skillgen.repo.journal import stamped
from skillgen.repo.record import record_in, state_in
from skillgen.rules import RECORD


def _states(project: Project, at_hand: Change | None = None) -> dict[Change | Path, State]:
    """By the record of each archived change, and by each active one."""
    archived = sorted(project.changes.glob(f"archive/*/{RECORD}"))
    states: dict[Change | Path, State] = {record: state_in(record) for record in archived}
    read = {at_hand.root / at_hand.layout.plan: at_hand} if at_hand else {}
    changes = [read.pop(plan) if plan in read else Change(str(plan)) for plan in project.all_plans()]
    return states | {change: change.state for change in (*changes, *read.values())}


def open_debt(project: Project, at_hand: Change | None = None) -> dict[str, Owed]:
    """A change that is at hand is not read again, and counts as its own branch has it."""
    return still_open(_states(project, at_hand).values())


def debt_listing(change: Change) -> str:
    """Lines to end a summary with. Other changes' debt is open too."""
    return listing(open_debt(change.project, change).values(), change.helper)


def settle_debt(project: Project, id: str, how: str, reason: str) -> Path:
    """Record it beside the finding. Returns the record, which is left for the user or a later wave to commit."""
    states = _states(project)
    debts = still_open(states.values())
    if id not in debts:
        raise SkillgenError(f"no open debt has the id {id}{nearest(id, debts)}; the debt command lists them")
    paid = Paid(id, how, masked(reason))
    owner = next(each for each, state in states.items() if state.owed.get(id) is debts[id])
    if isinstance(owner, Path):
        write_atomic(owner, record_in(owner).text([stamped(paid, debts[id].at)]))
        return owner
    with owner.journal.lock():
        owner.append(paid)
        owner.write_record()
    return owner.record_file
