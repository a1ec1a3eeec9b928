"""`run` in each shape of project and plan."""

import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from agents import WRITE, Agents
from crew import graph_plan, independent
from scratch import CHANGE, PLAN, Repo

import skillgen

PARALLEL = "tiers: {trivial: 0}\n"
CHAIN = {"T1": [], "T2": ["T1"]}


def test_a_project_in_a_subfolder_of_a_linked_worktree(repo, tmp_path):
    repo.git("worktree", "add", "-q", "-b", "linked", str(tmp_path / "linked"))
    repo.write({".git/info/exclude": "agents\n"})
    project = Repo(tmp_path / "linked/app")
    project.path.mkdir()
    agents = Agents(project, CHAIN)
    agents.worker = f"{WRITE}; echo $TASK >> ../README.md"
    agents.run()
    assert project.read("../README.md").endswith("T1\nT2\n") and not project.dirt() and not repo.subjects()


def test_large_files_submodules_and_a_formatting_hook(repo, tmp_path, need):
    need(shutil.which("git-lfs"), "needs git-lfs")
    library = Repo.create(tmp_path / "library")
    repo.sh(
        f"git lfs install --local; git lfs track '*.bin'; git -c protocol.file.allow=always submodule add {library.path}"
    )
    repo.hook("pre-commit", "for file in t?.txt; do test ! -e $file || { echo ok > $file; git add $file; }; done")
    agents = Agents(repo, CHAIN, "commits: {each: task}\n")
    agents.worker = 'test -e library/README.md || exit; echo "ok  " > $FILE; echo $TASK >> data.bin'
    agents.run()
    assert repo.read("data.bin") == "T1\nT2\n" and "oid sha256" in repo.git("show", "HEAD:data.bin")
    assert repo.read("t2.txt") == "ok\n" and not repo.dirt() and repo.sh("git lfs fsck")


def test_an_ordered_plan_goes_to_one_worker_a_section_at_a_time(repo):
    plan = "## 1. First\n\n- [ ] 1.1 Write one\n- [ ] 1.2 Write two\n\n## 2. Second\n\n- [ ] 2.1 Write three\n"
    agents = Agents(repo, plan)
    agents.worker = "echo $TASK >> list.txt"
    agents.run()
    assert repo.read("list.txt") == "1.1 1.2\n2.1\n" and agents.chat.ticked() == ["1.1", "1.2", "2.1"]


def test_what_setup_writes_is_no_work(repo):
    agents = Agents(repo, independent(1), "setup: touch built rebuilt; echo more >> README.md\n")
    agents.worker = f"{WRITE}; sleep 0.05; echo mine > rebuilt"
    agents.run()
    assert {path for path in repo.committed() if not path.startswith(CHANGE)} == {"t1.txt", "rebuilt"}


def test_a_plan_that_only_the_runs_own_branch_has(repo):
    repo.git("switch", "-qc", "side")
    agents = Agents(repo, independent(1))
    repo.git("switch", "-q", "main")
    agents.run("--branch", "side")
    assert repo.git("show", "side:t1.txt") == "ok" and not repo.dirt()


def test_the_vendored_helper_needs_nothing_installed(repo):
    agents = Agents(repo, CHAIN)
    repo.ok("build", "--vendor")
    repo.commit()
    helper = next(repo.path.glob(".*/skills/*-apply/scripts/skillgen.pyz"))
    command = [sys._base_executable, "-I", helper, "run", "demo", "--yes", "--command", agents.command]
    done = subprocess.run(command, cwd=repo.path, capture_output=True, text=True)
    assert done.returncode == 0 and agents.chat.ticked() == ["T1", "T2"], done.stdout + done.stderr


def test_the_library_runs_changes_in_threads_and_again_afterwards(repo):
    other = "openspec/changes/other/tasks.md"
    agents = Agents(repo, CHAIN, files={other: graph_plan({"T7": []})})
    agents.worker = f"until_there $LOG/T1.started; until_there $LOG/T7.started; {WRITE}"
    command = agents.command

    def run(plan, only=()):
        return skillgen.run_change(repo.path / plan, command=command, yes=True, only=only)["action"]

    with ThreadPoolExecutor() as pool:
        assert list(pool.map(run, [PLAN, other], [["T1"], []])) == ["done", "done"]
    assert run(PLAN) == "done" and agents.starts() == ["T1", "T2", "T7"] and not repo.dirt()
