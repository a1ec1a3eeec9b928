"""The fixed rules of the workflow. Skills, briefs and the helper all take them from here."""

from typing import Literal, NamedTuple

Tier = Literal["trivial", "light", "full"]
Subject = Literal["proposal", "plan", "task", "change"]

MAX_PARALLEL = 8
MAX_PLAN_BYTES = 2 * 1024 * 1024
MAX_TASKS = 10_000
MAX_EDGES = 200_000
MAX_DEPTH = 40

SKILLS = ("explore", "brainstorm", "propose", "apply", "archive")
PHASES = ("brainstorm", "propose", "apply")

PLAN = "tasks.md"
BRIEF = "design-brief.md"
RECORD = "skillgen-record.jsonl"
BRIEF_SECTIONS = ("Architecture", "Data flow", "Error handling", "Testing")
INSTALL_OPENSPEC = "npm install -g @fission-ai/openspec"


class Role(NamedTuple):
    """Its brief is templates/briefs/ROLE.md.j2."""

    judges: Subject | None  # A worker judges nothing.
    gate: str
    tiers: tuple[Tier, ...]  # The tiers in which it is used.


ROLES = {
    "worker": Role(None, "", ("trivial", "light", "full")),
    "analyst": Role("proposal", "requirements", ("full",)),
    "plan-reviewer": Role("plan", "plan", ("light", "full")),
    "spec-reviewer": Role("task", "spec", ("light", "full")),
    "quality-reviewer": Role("task", "quality", ("light", "full")),
    "tester": Role("change", "behaviour", ("full",)),
    "verifier": Role("change", "final", ("light", "full")),
}
CATEGORIES = ("quick", "unspecified-low", "unspecified-high", "ultrabrain", "visual-engineering", "artistry", "writing")

WORKER_OUTCOMES = {
    "done": "all of it is finished",
    "blocked": "you could not finish; say what stopped you",
    "spec-problem": "the spec or a test case is wrong, or they conflict",
    "needs-user": "only a person can do it",
}
JUDGE_OUTCOMES = {
    "pass": "no P1 finding",
    "fail": "at least one P1 finding",
    "spec-problem": "the spec or a test case is itself wrong, or the evidence conflicts or is too weak to judge",
}
LOST = "lost"
PRIORITIES = {
    "P1": "must be put right before going on",
    "P2": "worth putting right later",
    "P3": "minor",
}

TEST_FIRST = "Test first: red, green, refactor."
PROTOCOL = (
    "Change only what you are sure of; otherwise stop and report.",
    "Finish completely or report blocked: no placeholder, no silenced check.",
    "Run diagnostics on each file that you change.",
    "Read the real code; never guess an API.",
    TEST_FIRST,
)


def judges_of(subject: Subject, tier: Tier | None = None) -> list[str]:
    """The roles that judge such a thing in that tier, or in any."""
    return [name for name, role in ROLES.items() if role.judges == subject and tier in (None, *role.tiers)]
