"""The Action's own steps are run as a runner would, apart from fetching Python."""

import os
import re
import shutil
import subprocess
import sys

import pytest
import yaml
from crew import Crew, independent
from scratch import ROOT

WORKFLOW = re.search(r"(?s)```yaml\n(.*?)```", (ROOT / "docs/teams.md").read_text(encoding="utf-8"))[1]
ACTION = yaml.safe_load((ROOT / "action.yml").read_text())


def test_actionlint_passes_the_manuals_workflow_and_the_actions_inputs(repo, need):
    need(shutil.which("actionlint"), "needs actionlint on PATH")
    local = WORKFLOW.replace("OWNER/skillgen@COMMIT", "./action")  # So that it reads the Action as well.
    repo.write({".github/workflows/a.yml": WORKFLOW, ".github/workflows/b.yml": local})
    repo.write({"action/action.yml": (ROOT / "action.yml").read_text()})
    repo.sh("actionlint")
    repo.edit(".github/workflows/b.yml", "strict:", "strikt:")
    assert 'input "strikt" is not defined' in repo.sh("actionlint", check=False).out


@pytest.fixture
def runner(tmp_path):
    def run(step, checkout, event="pull_request", **inputs):
        given = {name: each["default"] for name, each in ACTION["inputs"].items()} | inputs
        values = {f"inputs.{name}": value for name, value in given.items()}
        values["steps.python.outputs.python-path"] = sys.executable

        def filled(text):
            return re.sub(r"\$\{\{ (\S+) }}", lambda found: values[found[1]], text)

        page = tmp_path / "page.md"
        page.write_text("")
        variables = {name: filled(value) for name, value in step["env"].items()} | {
            "RUNNER_TEMP": str(tmp_path / "runner temp"),
            "GITHUB_ACTION_PATH": str(ROOT),
            "GITHUB_STEP_SUMMARY": str(page),
            "GITHUB_EVENT_NAME": event,
            "GITHUB_SHA": checkout.git("rev-parse", "HEAD"),
        }
        assert "${{" not in step["run"], "an input could become a command"
        done = subprocess.run(
            ["bash", "--noprofile", "--norc", "-eo", "pipefail", "-c", step["run"]],
            cwd=checkout.path / filled(step.get("working-directory", ".")),
            env=os.environ | variables,
            capture_output=True,
            encoding="utf-8",
        )
        return done.returncode, done.stdout + done.stderr, page.read_text(encoding="utf-8")

    return run


def test_the_action_verifies_what_a_pull_request_touches_in_a_fresh_shallow_clone(
    repo, clone, documents, runner, openspec
):
    repo.commit({"openspec/changes/theirs/tasks.md": "- [ ] 1.1 Still to do\n"})
    repo.git("switch", "-qc", "sharing")
    Crew(repo, independent(1), files=documents).finish()
    repo.ok("archive", "demo")
    repo.sh("git switch -q main && git merge -q --no-ff --no-edit sharing")
    ci = clone(repo, "ci", "--depth", "2").repo
    ci.git("checkout", "-q", "--detach")

    install, verify = [step for step in ACTION["runs"]["steps"] if "run" in step]
    code, said, _ = runner(install, ci)
    assert code == 0, said
    code, said, page = runner(verify, ci, strict="true")
    assert code == 0, said
    assert page.startswith("# skillgen verify passed") and "Families shop together" in page and "theirs" not in page

    code, _, page = runner(verify, ci, "push", strict="true")
    assert code == 1 and "✗ theirs: tasks are open: 1.1" in page
    ci.write({"t1.txt": ""})
    code, _, page = runner(verify, ci, changes="theirs\ndemo")
    assert code == 1 and "✗ `grep -q ok t1.txt` (demo/T1)" in page
    assert runner(verify, ci, strict="yes")[0] == 2
