"""The change folder before apply: creating it, and the facts that brainstorm and propose decide from."""

import re
import shlex
from datetime import date
from functools import cached_property

from skillgen.errors import SkillgenError
from skillgen.files import digest, resource, write_atomic
from skillgen.openspec import cli as openspec
from skillgen.plan.lint import lint_plan, uncovered
from skillgen.plan.model import Finding, Plan, PlanError
from skillgen.plan.specs import Requirement, delta_requirements, parse_requirements, sections
from skillgen.project import read_plan, read_text, shown
from skillgen.rules import BRIEF, BRIEF_SECTIONS, PLAN
from skillgen.run.change import Change
from skillgen.run.core.debt import named_in
from skillgen.run.core.state import event
from skillgen.run.ledger import open_debt
from skillgen.run.situation import documents_digest


def open_documents(change: Change, phase: str) -> ChangeFolder:
    name = change.name
    if not change.in_openspec or name == "archive" or not re.fullmatch(r"[a-z0-9]+(?:-[a-z0-9]+)*", name[:99]):
        raise SkillgenError(f"{name} cannot name a change; use lowercase letters, digits and hyphens, as in add-login")
    if not change.folder.exists():
        _create(change)
    elif phase == "brainstorm" and not (change.folder / BRIEF).exists() and any(change.folder.glob("*.md")):
        raise SkillgenError(f"the name {name} is taken by a change that is past brainstorm; choose another name")
    return ChangeFolder(change)


def _create(change: Change) -> None:
    change.refuse_store()
    change.retire_journal()
    if not openspec.installed():
        write_atomic(change.folder / ".openspec.yaml", f"schema: spec-driven\ncreated: {date.today()}\n")
        return
    settings = "openspec/config.yaml"
    if not (change.root / settings).exists():
        change.journal.append(event("created", paths=[settings]))
    root = openspec.call(change.root, "list").get("root")
    if root and not change.root.samefile(root["path"]):
        change.refuse_store(root["path"])
    if errors := openspec.complaints(openspec.call(change.root, "new", "change", change.name)):
        raise SkillgenError(
            f"OpenSpec did not create {change.name}: {' '.join(errors)}\nPut that right, or choose another name"
        )


def altered(requirements: list[Requirement]) -> dict[str, Requirement]:
    """The delta's requirements that already stand in a main spec, by capability and the name that they have there."""
    return {f"{each.capability}: {each.was or each.name}": each for each in requirements if each.operation != "ADDED"}


def base_digest(spec: str, requirement: Requirement) -> str:
    name = (requirement.was or requirement.name).casefold().split()
    return digest([each.text.split() for each in parse_requirements(spec, "") if each.name.casefold().split() == name])


def main_spec(change: Change, requirement: Requirement) -> str:
    path = change.root / "openspec/specs" / requirement.capability / "spec.md"
    return read_text(path) if path.is_file() else ""


def spec_as_proposed(change: Change, requirement: Requirement) -> str:
    """The main spec at the delta's first commit, or as it is now if the delta has none."""
    spec = f"specs/{requirement.capability}/spec.md"
    committed = change.git("ls-tree", "HEAD", "--", change.git.in_repository(change.own[0] + spec), check=False)
    if not (commit := committed and change.checkout.first_commit(change.own[0] + spec)):
        return main_spec(change, requirement)
    return change.git.file_at(commit, f"openspec/{spec}").decode("utf-8-sig", "replace")


class ChangeFolder:
    def __init__(self, change: Change) -> None:
        self.change = change
        self.folder = shown(change.folder)

    def digest(self, *names: str) -> str:
        return documents_digest(self.change, *names)

    @cached_property
    def brief(self) -> dict[str, str] | None:
        path = self.change.folder / BRIEF
        if not path.is_file():
            return None
        parts = [
            (level, re.sub("[^a-z]", "", heading.casefold()), body)
            for level, heading, body in sections(read_text(path))
        ]
        found = {}
        for section in BRIEF_SECTIONS:
            named = [(level, body) for level, heading, body in parts if section.casefold().replace(" ", "") in heading]
            best = min((level for level, _ in named), key=lambda level: (level == 1, level), default=0)
            found[section] = "\n".join(body for level, body in named if level == best).strip()
        return found

    @cached_property
    def missing(self) -> dict[str, str]:
        folder = self.change.folder
        settings = read_text(path) if (path := folder / ".openspec.yaml").is_file() else ""
        specs = any(folder.glob("specs/**/*.md")) or re.search(r"(?im)^skip_specs:\s*true", settings)
        documents = [
            ("proposal.md", "proposal", self._has("proposal.md")),
            ("specs/<capability>/spec.md", "specs", specs),
            ("design.md (unless the change is trivial)", "design", self._has("design.md") or self._has(PLAN)),
        ]
        missing = {name: self._outline(artifact) for name, artifact, written in documents if not written}
        if not self._has(PLAN):
            missing[PLAN] = "none; use the form in the skill"
            config = self.change.root / "openspec/config.yaml"
            if openspec.installed() and config.is_file() and re.search(r"(?m)^\s+tasks:", read_text(config)):
                missing[PLAN] = f"{self._outline('tasks')} (take its project rules, but use the form in the skill)"
        return missing

    def _has(self, name: str) -> bool:
        return (self.change.folder / name).exists()

    def _outline(self, artifact: str) -> str:
        if openspec.installed():
            return f"openspec instructions {artifact} --change {self.change.name}"
        write_atomic(
            path := self.change.desk_file(f"{artifact}-outline.md"), resource(f"templates/outlines/{artifact}.j2")
        )
        return f"cat {shlex.quote(shown(path))}"

    @cached_property
    def plan(self) -> Plan | None:
        try:
            return self.change.plan
        except PlanError:
            return None

    @cached_property
    def _requirements(self) -> list[Requirement]:
        return delta_requirements(self.change.folder)

    @cached_property
    def findings(self) -> list[Finding]:
        change = self.change
        found = lint_plan(
            read_plan(change.plan_file), max_parallel=change.config.max_parallel, depth=change.project.depth
        )
        return found + (uncovered(self.plan, [each.name for each in self._requirements]) if self.plan else [])

    @cached_property
    def objections(self) -> list[str]:
        change = self.change
        if not openspec.installed():
            return []
        found = openspec.complaints(openspec.call(change.root, "validate", change.name, "--type", "change", "--strict"))
        if not found:
            rehearsal = openspec.rehearse(change.root, change.name, change.git.scratch / "rehearsal")
            found = rehearsal.errors + rehearsal.warnings
        return [f"OpenSpec: {each}" for each in found]

    @cached_property
    def bases(self) -> dict[str, str]:
        return {
            key: base_digest(spec_as_proposed(self.change, each), each)
            for key, each in altered(self._requirements).items()
        }

    @cached_property
    def debts(self) -> dict[str, str]:
        taken = named_in(name for box in (self.plan.boxes if self.plan else ()) for name in box.covers)
        debts = open_debt(self.change.project).items()
        return {id: debt["text"] for id, debt in debts if id not in taken and debt["change"] != self.change.name}
