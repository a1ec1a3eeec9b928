"""The phases before apply: brainstorm's approvals, and propose's documents and gates."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple, Protocol

from skillgen.config import Config
from skillgen.engine import gates, preflight
from skillgen.engine.events import Job, Shown, Through, Upgrading
from skillgen.engine.facts import Accepted, Based, Granted
from skillgen.engine.situation import Situation
from skillgen.engine.state import State
from skillgen.engine.steps import STOP, Action, Append, Ask, Chore, Dispatch, Done, Option, some
from skillgen.errors import SkillgenError
from skillgen.files import fingerprint
from skillgen.plan.model import Plan
from skillgen.plan.waves import compute_waves
from skillgen.rules import BRIEF, BRIEF_SECTIONS, ROLES, Tier, judges_of

type Step = Append | Dispatch | Action

_PATIENCE = 3  # How often the same work is asked for before it goes to the user.
_MOST_WAVES = 20
_HOW_TO_UPGRADE = "is a plain list; upgrade it to a graph, keeping its ids, words and ticks"


class Documents(Protocol):
    """Read-only facts about the change folder."""

    @property
    def folder(self) -> str: ...

    @property
    def plan_name(self) -> str: ...

    @property
    def has_proposal(self) -> bool:
        """Whether the requirements are ours to judge, and not another tool's."""

    @property
    def brief(self) -> Mapping[str, str] | None:
        """The text of each section that needs approval; None if there is no design brief."""

    @property
    def missing(self) -> Mapping[str, str]:
        """Each document that is still to be written, with its outline."""

    @property
    def context(self) -> str:
        """What the project tells every author."""

    @property
    def plan(self) -> Plan | None: ...

    @property
    def findings(self) -> Sequence[str]:
        """Lint, coverage, and what OpenSpec holds against the change, now or when it is archived."""

    @property
    def bases(self) -> Mapping[str, str]:
        """A digest of the main spec's text for each requirement that the change alters."""

    @property
    def debts(self) -> Mapping[str, str]:
        """The open debt of other changes that the plan does not cover."""

    def digest(self, *names: str) -> str:
        """Of the named documents, or of all."""


class Proposal(NamedTuple):
    """What brainstorm and propose decide from."""

    change: str
    helper: str
    config: Config
    state: State
    documents: Documents

    def again(self, phase: str) -> str:
        return f"{self.helper} next {self.change} --phase {phase}"


def unapproved_section(state: State, brief: Mapping[str, str] | None) -> tuple[str, str] | None:
    for section in BRIEF_SECTIONS:
        text = (brief or {}).get(section, "")
        if section_digest(text) not in state.gates[f"design:{section}"].passed:
            return section, text
    return None


def section_digest(text: str) -> str:
    return fingerprint(text.split())


def brainstorm(proposal: Proposal) -> Step:
    path = f"{proposal.documents.folder}/{BRIEF}"
    if not (unapproved := unapproved_section(proposal.state, proposal.documents.brief)):
        return Done(
            f"The design in {path} is approved. Next: {proposal.config.invocation('propose')} {proposal.change}"
        )
    section, text = unapproved
    if not text:
        empty = [f"`## {each}`" for each in BRIEF_SECTIONS if not (proposal.documents.brief or {}).get(each)]
        return Chore(
            f"Write {path} in the skill's form. Still empty: {', '.join(empty)}.", proposal.again("brainstorm")
        )
    key = f"revise {section} {section_digest(text)}"
    if proposal.state.shown[f"asked to {key}"] > proposal.state.shown[key]:
        return Chore(
            f"Revise `## {section}` in {path} as the user wants; ask if they have not said.",
            proposal.again("brainstorm"),
            [Shown([key])],
        )
    approve = Accepted(f"design:{section}", section_digest(text))
    return Ask(
        "design",
        f"Do you approve the {section.lower()} section of the design?\n\n{text}",
        [Option("approve", "Approve it", [approve]), Option("revise", "Change it", [Shown([f"asked to {key}"])]), STOP],
    )


def propose(proposal: Proposal) -> Step:
    documents = proposal.documents
    if documents.brief is not None and (unapproved := unapproved_section(proposal.state, proposal.documents.brief)):
        again = proposal.again("brainstorm")
        raise SkillgenError(f"the user has not approved `## {unapproved[0]}` of {BRIEF} as it now reads; run {again}")
    if step := _write(proposal):
        return step
    if new := {name: text for name, text in documents.bases.items() if name not in proposal.state.bases}:
        return Append([Based(new)])
    plan = documents.plan
    tier = proposal.config.tier(len(plan.tasks)) if plan else "trivial"
    if plan and plan.mode == "ordered" and tier != "trivial" and plan.open and not proposal.state.original:
        return Append([Upgrading({box.id: box.title for box in plan.boxes if not box.chore}, plan.ticked)])
    if step := _contract(proposal, plan) or _debt(proposal, tier):
        return step
    of_proposal = judges_of("proposal", tier) if documents.has_proposal else []
    for role in (*of_proposal, *judges_of("plan", tier)):
        if step := _gate(proposal, role, tier):
            return step
    if proposal.state.original:
        return Append([Upgrading({}, [])])
    waves = compute_waves(plan, 1 if tier == "trivial" else proposal.config.max_parallel).waves if plan else []
    lines = [f"{proposal.change} has passed the gates of the {tier} tier, and its documents are committed."]
    lines += [f"  Wave {number}: {some(wave)}" for number, wave in enumerate(waves[:_MOST_WAVES], 1)]
    if waves[_MOST_WAVES:]:
        lines.append(f"  and {len(waves) - _MOST_WAVES} more; see {proposal.helper} waves {proposal.change}")
    apply = f"{proposal.config.invocation('apply')} {proposal.change}"
    return Done("\n".join([*lines, f"Write no code now. Next, when the user wants it: {apply}"]))


def go_through(now: Situation) -> Ask | None:
    """For a trivial change, apply's start question is asked at once, and stands for the archive too."""
    subject = now.repository.documents_digest
    declined = f"through {subject}"
    has_begun = bool(now.state.agents or now.state.ticks or not now.plan.open)
    if now.tier != "trivial" or now.config.confirm == "never" or has_begun or now.state.shown[declined]:
        return None
    if not now.layout.in_openspec or now.repository.stacked_on:  # It could not be archived.
        return None
    start = preflight.start_question(now)
    options = []
    for option in start.options:
        if option is not STOP:
            options.append(Option(option.choice, f"{option.label}, then archive", [*option.events, Through(subject)]))
    text = f"The proposal is committed. It is a small change, so it can be built and archived now.\n{start.text}"
    return Ask(start.kind, text, [*options, Option("later", "Only keep the proposal", [Shown([declined])])])


def _write(proposal: Proposal) -> Step | None:
    if not (missing := proposal.documents.missing):
        return None
    lines = [f"Write these in {proposal.documents.folder}/, in this order."]
    lines += [f"\n=== {name}\n{outline}" for name, outline in missing.items()]
    if proposal.documents.context:
        lines.append(f"\nThe project's context, to keep to and not to copy:\n{proposal.documents.context}")
    lines += [f"Project rule: {rule}" for rule in proposal.config.rules]
    return Chore("\n".join(lines), proposal.again("propose"))


def _insist(proposal: Proposal, key: str, subject: str, text: str, command: str) -> Step:
    """Work, until it is plain that the agent cannot or will not do it."""
    seen = f"{key} {fingerprint(text)} {proposal.state.gates[key].granted}"
    if proposal.state.shown[seen] < _PATIENCE:
        return Chore(text, command, [Shown([seen])])
    return Ask(
        "gate",
        f"The {key} gate still does not pass. The agent was told:\n{text}",
        [
            Option("accept", "Accept it as it is", [Accepted(key, subject)]),
            Option("more", "Let the agent try again", [Granted(key, 1)]),
            STOP,
        ],
        "more",
    )


def _contract(proposal: Proposal, plan: Plan | None) -> Step | None:
    documents, subject = proposal.documents, proposal.documents.digest()
    if plan and subject in proposal.state.gates["contract"].passed:
        return None
    problems = list(documents.findings)
    if plan and (original := proposal.state.original):
        if plan.mode == "ordered":
            problems.insert(0, f"{documents.plan_name} {_HOW_TO_UPGRADE}")
        if lost := _lost_in_upgrade(original, plan):
            problems.append(f"the upgrade changed the words or tick of {some(lost)}; put them back")
    if not problems:
        return None
    listing = "".join(f"\n- {problem}" for problem in problems[:30])
    return _insist(
        proposal, "contract", subject, f"Mend these in {documents.folder}/:{listing}", proposal.again("propose")
    )


def _lost_in_upgrade(original: Upgrading, plan: Plan) -> list[str]:
    boxes = {(box.title, box.done) for box in plan.boxes}
    lost = []
    for id, title in original.titles.items():
        done = id in original.ticked
        box = plan.by_id.get(id)
        is_extended = box is not None and title in box.title and box.done == done
        if (title, done) not in boxes and not is_extended:
            lost.append(id)
    return lost


def _debt(proposal: Proposal, tier: Tier) -> Step | None:
    if tier == "trivial" or proposal.state.gates["debt"].passed:
        return None
    if not (debts := {id: text for id, text in proposal.documents.debts.items() if id not in proposal.state.carried}):
        return None
    listing = "".join(f"\n- {id}: {text[:200]}" for id, text in debts.items())
    text = (
        f"Earlier changes left this debt:{listing}\nTake up an item that belongs with this change by adding its id "
        "to the `covers:` of a task that closes it. Carry the rest, and tell the user."
    )
    return _insist(
        proposal, "debt", "carried", text, f"{proposal.helper} debt carry {proposal.change} {' '.join(debts)}"
    )


def _gate(proposal: Proposal, role: str, tier: Tier) -> Step | None:
    key = ROLES[role].gate
    subject = proposal.documents.digest("proposal.md", "specs") if role == "analyst" else proposal.documents.digest()
    gate, standing = proposal.state.gates[key], gates.standing(proposal.state, proposal.config, key, subject)
    # A mend may lie in any document, or be a note in which the user settles the finding.
    answered = gate.subject != subject or any(note.at > gate.judged_at for note in proposal.state.notes)
    if standing == "passed":
        return None
    if standing == "ask":
        return gates.question(proposal.state, proposal.config, key, subject)
    if standing == "mend" and not answered:
        listing = "".join(f"\n- {finding}" for finding in gate.findings)
        where = "proposal.md or the specs" if role == "analyst" else "the plan"
        text = f"The {key} gate failed. Settle these in {where}:{listing}"
        return _insist(proposal, key, subject, text, proposal.again("propose"))
    if tier == "light" and gate.outcome in ("pass", "fail"):  # It gets one round.
        return None
    return Dispatch([Job("", role, [], "propose", gate=key, subject=subject)])
