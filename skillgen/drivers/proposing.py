"""Driving brainstorm and propose: the change's folder, and the facts that those phases decide from."""

from functools import cached_property

from skillgen.drivers import landing
from skillgen.drivers.dispatching import numbered
from skillgen.drivers.fixing import fix_plan_file
from skillgen.drivers.ledger import open_debt
from skillgen.drivers.session import Session
from skillgen.drivers.upgrading import OtherToolsPlan
from skillgen.engine import messages, planning, revisions, steps
from skillgen.engine.debt import named_in
from skillgen.engine.events import Created, Dispatched
from skillgen.engine.facts import Landed
from skillgen.errors import SkillgenError
from skillgen.openspec import contract, documents
from skillgen.openspec.bases import bases_of
from skillgen.openspec.deltas import main_spec_path
from skillgen.openspec.outlines import missing_documents
from skillgen.openspec.settings import Settings
from skillgen.plan.model import Plan, PlanError
from skillgen.plan.specs import delta_files
from skillgen.project import shown
from skillgen.repo.change import Change
from skillgen.rules import BRIEF, PLAN, ROLES


def drive(session: Session, phase: str) -> steps.Action | None:
    """None when jobs are out."""
    change = session.change
    folder = _open_folder(change, phase)
    if change.state.open_notes:
        return revisions.take_in(change.state, change.command("note"), change.layout.own)
    has_passed = folder.digest() in change.state.gates[ROLES["plan-reviewer"].gate].passed
    if phase == "propose" and not change.state.pending() and not has_passed:
        fix_plan_file(change)
    decide = planning.brainstorm if phase == "brainstorm" else planning.propose
    while not change.state.pending(phase):
        step = decide(planning.Proposal(change.argument, change.helper, change.config, change.state, folder))
        match step:
            case steps.Append(events):
                session.append(*events)
            case steps.Dispatch(jobs):
                session.append(Dispatched(numbered(change.state, jobs)))
            case steps.Done():
                _keep(session, phase)
                offer = planning.go_through(session.situation()) if phase == "propose" else None
                return offer or step
            case _:
                return step
    return None


def _keep(session: Session, phase: str) -> None:
    """Propose commits its documents. A design that is only approved is left for the user, or propose, to commit."""
    change = session.change
    if phase == "brainstorm":
        change.write_record()
    elif session.repository.documents or session.repository.has_unlanded_facts:
        message = messages.about(change.config, change.name, "revise" if change.state.landings else "propose")
        landing.land_at_once(session, steps.Land(message, Landed("documents")))


def _open_folder(change: Change, phase: str) -> planning.Documents:
    if phase == "propose" and not change.in_openspec and change.plan_file.is_file():
        return OtherToolsPlan(change)
    documents.require_name(change.root, change.folder)
    if not change.folder.exists():
        change.forget_run()
        if created := documents.create(change.root, change.folder):
            change.append(Created(created))
    elif phase == "brainstorm" and not (change.folder / BRIEF).exists() and any(change.folder.glob("*.md")):
        raise SkillgenError(f"the name {change.name} is taken by a change that is past brainstorm; choose another name")
    return ChangeFolder(change)


def bases(change: Change) -> dict[str, str]:
    """What each altered requirement said at the proposal: as it was stored, or when its delta was first committed."""
    git, proposed = change.git, {}
    for capability, delta in delta_files(change.folder).items():
        name = git.in_repository(change.relative(delta))
        search = ("log", "-1", "--diff-filter=A", "--no-show-signature", "--format=%H")  # A name can be used again.
        first = git("--literal-pathspecs", *search, "HEAD", "--", name, check=False)
        if first and git("ls-tree", "HEAD", "--", name):
            spec = git.raw(
                "cat-file", "--filters", f"{first}:{git.in_repository(main_spec_path(capability))}", check=False
            )
            proposed[capability] = spec.decode("utf-8-sig", "replace")
    return bases_of(change.root, change.folder, proposed) | change.state.bases


class ChangeFolder:
    has_proposal = True
    plan_name = PLAN

    def __init__(self, change: Change) -> None:
        self.change = change
        self.folder = shown(change.folder)
        self._settings = Settings(change.root, change.folder)

    def digest(self, *names: str) -> str:
        return documents.documents_digest(self.change.folder, *names)

    @cached_property
    def brief(self) -> dict[str, str] | None:
        return documents.design_sections(self.change.folder)

    @cached_property
    def missing(self) -> dict[str, str]:
        return missing_documents(self._settings)

    @cached_property
    def context(self) -> str:
        return self._settings.context

    @cached_property
    def plan(self) -> Plan | None:
        try:
            return self.change.whole_plan
        except PlanError:
            return None

    @cached_property
    def findings(self) -> list[str]:
        return contract.findings(self.change.root, self.change.folder, self.plan, bases=self.bases)

    @cached_property
    def bases(self) -> dict[str, str]:
        return bases(self.change)

    @cached_property
    def debts(self) -> dict[str, str]:
        taken = named_in(name for box in (self.plan.boxes if self.plan else ()) for name in box.covers)
        debts = open_debt(self.change.project).items()
        return {id: debt.text for id, debt in debts if id not in taken and debt.change != self.change.name}
