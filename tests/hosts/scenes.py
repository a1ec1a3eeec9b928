"""What test_hosts.py runs inside the namespaces: `scenes.py SCENE PROJECT`."""

import json
import re
import sys
import threading
from pathlib import Path

from stage import Stage
from troupe import Troupe, bash, plan, write

WIDE = {f"T{number}": [] for number in range(1, 9)} | {"T9": ["T1", "T2"]}
DOCUMENTS = {
    "proposal.md": "## Why\nNobody can tell whether the parts are ready, and everybody keeps asking.\n\n## What Changes\n- Parts say so.\n",
    "design.md": "## Decisions\nA constant in each part.\n",
    "specs/parts/spec.md": (
        "## Purpose\nLets each part of the product say whether it is ready for use.\n\n## ADDED Requirements\n\n"
        "### Requirement: Readiness\nEach part SHALL be ready.\n\n#### Scenario: Import\n- **WHEN** imported\n- **THEN** it is ready\n"
    ),
    "tasks.md": plan(WIDE),
}


def overlapping(count):
    """The first `count` workers can only report if all of them are running at once."""
    together, places = threading.Barrier(count, timeout=180), threading.Semaphore(count)
    return lambda role: role == "worker" and places.acquire(blocking=False) and together.wait()


def listing(project):
    skills = json.loads(Stage(project, None, omo=False).opencode("debug", "skill"))
    return {"skills": sorted(skill["name"] for skill in skills)}


def whole_life(project):
    folder = project / "openspec/changes/demo"

    def do_work(text):
        if "design-brief.md" in text:
            sections = ("Architecture", "Data flow", "Error handling", "Testing")
            yield from write(folder / "design-brief.md", "".join(f"## {each}\nPlain.\n" for each in sections))
            return
        assert "<template>" in (yield from bash(text.partition("proposal.md: ")[2].split("\n")[0])), text
        for name, content in DOCUMENTS.items():
            yield from write(folder / name, content)
        yield from bash("skillgen lint demo --fix")

    troupe = Troupe(project, do_work, overlapping(8))
    stage = Stage(project, troupe)
    for skill in ("brainstorm", "propose", "apply", "archive"):
        stage.slash(f"skillgen-{skill}", "demo")
    return vars(troupe)


def apply(project, omo=False):
    troupe = Troupe(project, before_report=overlapping(4))
    Stage(project, troupe, omo).slash("skillgen-apply", "demo")
    return vars(troupe)


def apply_with_omo(project):
    return apply(project, omo=True)


def permissions(project):
    """With nobody to ask, `opencode run` ends at the first command that the allow-list leaves to the user."""
    statuses = []

    def cast(request):
        [vendored] = re.findall(r"^`(.*) next CHANGE`$", request.said, re.M)[:1]
        for command in ("skillgen status", f"{vendored} next demo", f"{vendored} answer demo start-0000 go"):
            statuses.append((yield from bash(command)).strip().rpartition("status: ")[2])
        yield "Tried."

    Stage(project, cast, omo=False).slash("skillgen-apply", "demo")
    return {"statuses": statuses}


def keywords(project):
    """For each skill, and for a bare keyword as a control: whether OMO switched its own mode on."""
    triggered = []

    def cast(request):
        triggered.append("<ultrawork-mode>" in request.said + request.system)
        yield "Seen."

    stage = Stage(project, cast)
    stage.slash("skillgen-explore", "this")
    stage.opencode("run", "--title", "control", "ultrawork on this")
    return {"triggered": triggered}


if __name__ == "__main__":
    result = globals()[sys.argv[1]](Path(sys.argv[2]))
    print(json.dumps(result, default=lambda value: sorted(value) if isinstance(value, set) else None))
