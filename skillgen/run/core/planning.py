"""The phases before apply: brainstorm's approvals, and propose's documents and gates."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol

from skillgen.config import Config
from skillgen.errors import SkillgenError
from skillgen.files import digest
from skillgen.plan.model import Finding, Plan
from skillgen.rules import BRIEF, BRIEF_SECTIONS, PLAN, ROLES, Tier
from skillgen.run.core import gates
from skillgen.run.core.state import Job, State, event
from skillgen.run.core.steps import STOP, Append, Ask, Dispatch, Done, Option, Step, Work, some

_PATIENCE = 3  # How often the same work is asked for before it goes to the user.


class Documents(Protocol):
    """Read-only facts about the change folder."""

    @property
    def folder(self) -> str: ...

    @property
    def brief(self) -> Mapping[str, str] | None:
        """The text of each section that needs approval; None if there is no design brief."""

    @property
    def missing(self) -> Mapping[str, str]:
        """Each document that is still to be written, with the command that prints its outline."""

    @property
    def plan(self) -> Plan | None: ...

    @property
    def findings(self) -> Sequence[Finding]:
        """Lint, with coverage whatever the plan's form."""

    @property
    def objections(self) -> Sequence[str]:
        """What OpenSpec holds against the change, now or when it is archived."""

    @property
    def bases(self) -> Mapping[str, str]:
        """A digest of the main spec's text for each requirement that the change alters."""

    @property
    def debts(self) -> Mapping[str, str]:
        """The open debt of other changes that the plan does not cover."""

    def digest(self, *names: str) -> str:
        """Of the named documents, or of all."""


@dataclass(frozen=True)
class Desk:
    change: str
    helper: str
    config: Config
    state: State
    documents: Documents

    def again(self, phase: str) -> str:
        return f"{self.helper} next {self.change} --phase {phase}"


def _unapproved(desk: Desk) -> tuple[str, str] | None:
    for section in BRIEF_SECTIONS:
        text = (desk.documents.brief or {}).get(section, "")
        if _words(text) not in desk.state.gate(f"design:{section}").passed:
            return section, text
    return None


def _words(text: str) -> str:
    return digest(text.split())


def brainstorm(desk: Desk) -> Step:
    path = f"{desk.documents.folder}/{BRIEF}"
    if not (unapproved := _unapproved(desk)):
        return Done(f"The design in {path} is approved. Next: /{desk.config.prefix}-propose {desk.change}")
    section, text = unapproved
    if not text:
        empty = [f"`## {each}`" for each in BRIEF_SECTIONS if not (desk.documents.brief or {}).get(each)]
        return Work(f"Write {path} in the skill's form. Still empty: {', '.join(empty)}.", desk.again("brainstorm"))
    key = f"revise {section} {_words(text)}"
    if desk.state.shown[key] % 2:  # Odd: the user has asked for changes, and the agent has not been told.
        return Work(
            f"Revise `## {section}` in {path} as the user wants; ask if they have not said.",
            desk.again("brainstorm"),
            [key],
        )
    approve = event("accepted", gate=f"design:{section}", subject=_words(text))
    return Ask(
        "design",
        f"Do you approve the {section.lower()} section of the design?\n\n{text}",
        [Option("approve", "Approve it", [approve]), Option("revise", "Change it", [event("shown", keys=[key])]), STOP],
    )


def propose(desk: Desk) -> Step:
    documents = desk.documents
    if documents.brief is not None and (unapproved := _unapproved(desk)):
        raise SkillgenError(
            f"the user has not approved `## {unapproved[0]}` of {BRIEF} as it now reads; run {desk.again('brainstorm')}"
        )
    if step := _write(desk):
        return step
    if new := {name: text for name, text in documents.bases.items() if name not in desk.state.bases}:
        return Append([event("based", requirements=new)])
    plan = documents.plan
    tier = desk.config.tier(len(plan.tasks)) if plan else "trivial"
    if plan and plan.mode == "ordered" and tier != "trivial" and plan.open and not desk.state.original:
        return Append([event("upgrading", boxes={box.id: [box.title, box.done] for box in plan.boxes})])
    if step := _contract(desk, plan, tier) or _debt(desk, tier):
        return step
    for role in gates.in_tier(tier, "analyst", "plan-reviewer"):
        if step := _gate(desk, role, tier):
            return step
    if desk.state.original:
        return Append([event("upgrading", boxes={})])
    return Done(
        f"{desk.change} has passed the gates of the {tier} tier. See its schedule: {desk.helper} waves {desk.change}\n"
        f"Write no code now. Next, when the user wants it: /{desk.config.prefix}-apply {desk.change}"
    )


def _write(desk: Desk) -> Step | None:
    if not (missing := desk.documents.missing):
        return None
    lines = [f"Write these in {desk.documents.folder}/, in this order. The command after each prints its outline."]
    lines += [f"  {name}: {command}" for name, command in missing.items()]
    lines += [f"Project rule: {rule}" for rule in desk.config.rules]
    return Work("\n".join(lines), desk.again("propose"))


def _insist(desk: Desk, key: str, subject: str, text: str, command: str) -> Step:
    """Work, until it is plain that the agent cannot or will not do it."""
    seen = f"{key} {digest(text)} {desk.state.gate(key).granted}"
    if desk.state.shown[seen] < _PATIENCE:
        return Work(text, command, [seen])
    return Ask(
        "gate",
        f"The {key} gate still does not pass. The agent was told:\n{text}",
        [
            Option("accept", "Accept it as it is", [event("accepted", gate=key, subject=subject)]),
            Option("more", "Let the agent try again", [event("granted", gate=key, rounds=1)]),
            STOP,
        ],
    )


def _contract(desk: Desk, plan: Plan | None, tier: Tier) -> Step | None:
    documents, subject = desk.documents, desk.documents.digest()
    if plan and subject in desk.state.gate("contract").passed:
        return None
    # A trivial fix needs no files or verify fields.
    findings = [each for each in documents.findings if tier != "trivial" or each.code not in ("W020", "W021")]
    problems = [finding.show(PLAN) for finding in findings]
    if plan and (original := desk.state.original):
        if plan.mode == "ordered":
            problems.insert(0, f"{PLAN} is a plain list; upgrade it to a graph, keeping its ids, words and ticks")
        titles = {(box.title, box.done) for box in plan.boxes}
        lost = [
            id
            for id, (title, done) in original["boxes"].items()
            if (title, done) not in titles
            and not ((box := plan.by_id.get(id)) and title in box.title and box.done == done)
        ]
        if lost:
            problems.append(f"the upgrade changed the words or tick of {some(lost)}; put them back")
    problems += documents.objections
    if not problems:
        return None
    listing = "".join(f"\n- {problem}" for problem in problems[:30])
    return _insist(desk, "contract", subject, f"Mend these in {documents.folder}/:{listing}", desk.again("propose"))


def _debt(desk: Desk, tier: Tier) -> Step | None:
    if tier == "trivial" or desk.state.gate("debt").passed:
        return None
    if not (debts := {id: text for id, text in desk.documents.debts.items() if id not in desk.state.carried}):
        return None
    listing = "".join(f"\n- {id}: {text[:200]}" for id, text in debts.items())
    text = (
        f"Earlier changes left this debt:{listing}\nTake up an item that belongs with this change by adding its id "
        "to the `covers:` of a task that closes it. Carry the rest, and tell the user."
    )
    return _insist(desk, "debt", "carried", text, f"{desk.helper} debt carry {desk.change} {' '.join(debts)}")


def _gate(desk: Desk, role: str, tier: Tier) -> Step | None:
    key = ROLES[role].gate
    subject = desk.documents.digest("proposal.md", "specs") if role == "analyst" else desk.documents.digest()
    gate, standing = desk.state.gate(key), gates.standing(desk.state, desk.config, key, subject)
    last = gate.last or {"outcome": "", "subject": ""}
    # A mend may lie in any document, or be a note in which the user settles the finding.
    answered = last["subject"] != subject or any(note["at"] > last["at"] for note in desk.state.notes)
    if standing == "passed":
        return None
    if standing == "ask":
        return gates.question(desk.state, desk.config, key, subject)
    if standing == "mend" and not answered:
        listing = "".join(f"\n- {finding}" for finding in gate.findings)
        where = "proposal.md or the specs" if role == "analyst" else "the plan"
        text = f"The {key} gate failed. Settle these in {where}:{listing}"
        return _insist(desk, key, subject, text, desk.again("propose"))
    if tier == "light" and last["outcome"] in ("pass", "fail"):  # It gets one round.
        return None
    return Dispatch(
        event("dispatched", jobs=gates.numbered(desk.state, [Job("", role, "propose", [], "", key, subject)]))
    )
