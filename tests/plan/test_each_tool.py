"""A small plan in each tool's shape, taken to its end in chat and under `run`.

The agent is a script. Each task writes a file named after itself, and gives up if one that it needs is not there.
"""

import json
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

SUITE = "for t in tests/*.sh; do sh $t || exit 1; done"
AGENT = """\
import json, os, pathlib, subprocess, sys

def helper(verb, *words):
    subprocess.run(["skillgen", verb, os.environ["SKILLGEN_CHANGE"], os.environ["SKILLGEN_JOB"], *words], check=True)

shape, brief = json.loads(pathlib.Path("shape.json").read_text()), sys.stdin.read()
if os.environ["SKILLGEN_ROLE"] != "worker":
    helper("report", "--outcome", "pass", "--summary", "fine")
    sys.exit()
for id in os.environ["SKILLGEN_TASKS"].split():
    assert all(os.path.exists(f"{other}.txt") for other in shape["needs"][id].split()), id
    assert shape["told"].get(id, "") in brief, id
    for path, text in shape["tests"].get(id, {f"{id}.txt": "made"}).items():
        if sys.argv[1:] == ["claim"]:
            helper("claim", path)
        pathlib.Path(path).write_text(text)
helper("report", "--outcome", "done", "--summary", "made")
"""


class Shape(NamedTuple):
    name: str
    path: str
    plan: str
    needs: dict  # Every task that a worker gets, with those that must be done before it.
    told: dict  # Words that a task's brief must hold.
    tests: dict = {}  # What a task writes in place of its file.  # noqa: RUF012
    left: int = 0


SHAPES = {
    "Spec Kit": Shape(
        "001-total",
        "specs/001-total/tasks.md",
        "## Phase 1\n**Goal**: a total\n### Tests\n- [ ] T001 [US1] Test it in tests/total.sh\n### Implementation\n"
        "- [ ] T002 [P] Sum\n- [ ] T003 [P] Round\n\n## Dependencies\n- T002 depends on T003\n",
        {"T001": "", "T002": "T003", "T003": ""},
        {"T001": "a total", "T002": "specs/001-total/spec.md"},
        {"T001": {"tests/total.sh": "test -f T002.txt"}},
    ),
    "Kiro": Shape(
        "total",
        ".kiro/specs/total/tasks.md",
        "- [ ] 1. Total\n  - [ ] 1.1 Show\n  - [ ] 1.2 Sum\n  - [ ]* 1.3 Fuzz\n- [ ] 2. Checkpoint\n\n"
        '## Task Dependency Graph\n```json\n{"waves": [{"id": 0, "tasks": ["1.2"]}, {"id": 1, "tasks": ["1.1", "1.3"]}]}\n```\n',
        {"1.1": "1.2", "1.2": "", "2": "1.1"},
        {"1.1": "1. Total"},
        left=1,
    ),
    "cc-sdd": Shape(
        "total",
        ".kiro/specs/total/tasks.md",
        "- [ ] 1. Core\n- [ ] 1.1 Sum\n- [ ] 2. Views\n- [ ] 2.1 (P) List\n  - _Depends: 1.1_\n- [ ] 2.2 (P) Export\n  - _Boundary: Exporter_\n",
        {"1.1": "", "2.1": "1.1", "2.2": "1.1"},
        {"2.2": "Exporter"},
    ),
    "OMO": Shape(
        "total",
        ".omo/plans/total.md",
        "### Definition of Done\n- [ ] Totals\n## TODOs\n- [ ] 1. Sum\n  - **Blocks**: 2\n  - **Blocked By**: None\n"
        "  - [ ] it adds up\n- [ ] 2. Show\n  - **Blocked By**: None\n",
        {"totals": "2", "1": "", "2": "1"},
        {"1": "it adds up"},
    ),
    "superpowers": Shape(
        "docs/plans/total.md",
        "docs/plans/total.md",
        "### Task 1: Sum\n- [ ] **Step 1: Test**\n\n```python\nassert total([]) == 0\n```\n- [ ] **Step 2: Write**\n"
        "- [ ] **Step 3: Commit**\n\n```bash\ngit commit -am sum\n```\n",
        {"step-1-test": "", "step-2-write": "step-1-test"},
        {"step-1-test": "assert total([]) == 0"},
    ),
}


def in_chat(repo, name):
    while (action := repo.json("next", name))["action"] in ("dispatch", "work"):
        for job in action.get("jobs", ()):
            variables = {"CHANGE": name, "JOB": job["id"], "ROLE": job["role"], "TASKS": " ".join(job["tasks"])}
            command = ["env", *(f"SKILLGEN_{key}={value}" for key, value in variables.items())]
            command += [sys.executable, "agent.py", "claim"]
            subprocess.run(command, cwd=repo.path, input=Path(job["brief"]).read_bytes(), check=True)
    return action


def under_run(repo, name):
    return json.loads(repo.run("run", name, "--json", "--yes", "--command", f"'{sys.executable}' agent.py").out)


@pytest.mark.parametrize("drive", [in_chat, under_run])
@pytest.mark.parametrize("shape", SHAPES.values(), ids=SHAPES)
def test_a_plan_is_finished_in_order_with_no_red_commit(repo, shape, drive):
    checks = [SUITE] if shape.tests else []
    repo.commit(
        {
            shape.path: shape.plan,
            "specs/001-total/spec.md": "x\n",
            "tests/old.sh": "true\n",
            "agent.py": AGENT,
            "shape.json": json.dumps(shape._asdict()),
            "skillgen.yaml": f"confirm: never\nchecks: {json.dumps(checks)}\ncaps: {{attempts: 1}}\n",
        }
    )
    start = repo.git("rev-parse", "HEAD")
    action = drive(repo, shape.name)
    assert action["action"] == "done" and "archive" not in action["summary"], action
    assert repo.git("show", f"HEAD:{shape.path}").count("- [ ]") == shape.left
    assert not repo.git("status", "--porcelain")
    for commit in repo.git("rev-list", f"{start}..").split():
        repo.git("checkout", "-q", commit)
        assert repo.sh(SUITE).code == 0
