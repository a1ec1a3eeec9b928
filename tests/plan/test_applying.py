"""What apply does with optional tasks, chores, hidden boxes and paths in titles."""

import shlex
from pathlib import Path

from scratch import CHANGE, PLAN


class Chat:
    """Plays the main agent. `work` has the files that the worker of each task writes, and `flags` what it adds."""

    def __init__(self, repo, path, plan, work, files=None, config="confirm: never\nchecks: []\n"):
        self.repo, self.path, self.work = repo, path, work
        self.name = Path(path).parent.name if path.endswith("tasks.md") else Path(path).stem
        self.flags, self.jobs, self.briefs = [], [], []
        repo.commit({path: plan, "skillgen.yaml": config, **(files or {})})

    def go(self, *arguments):
        while (action := self.repo.json("next", self.name, *arguments))["action"] in ("dispatch", "work"):
            for job in action.get("jobs", ()):
                self.do(job)
        return action

    def do(self, job):
        if job["role"] != "worker":
            self.repo.ok("report", self.name, job["id"], "--outcome", "pass", "--summary", "fine")
            return
        self.jobs.append(" ".join(job["tasks"]))
        self.briefs.append(Path(job["brief"]).read_text())
        files = {path: text for id in job["tasks"] for path, text in self.work.get(id, {}).items()}
        if files:
            self.repo.ok("claim", self.name, job["id"], *files)
            self.repo.write(files)
        self.repo.ok("report", self.name, job["id"], "--outcome", "done", "--summary", "made", *self.flags)

    def finish(self, *arguments):
        action = self.go(*arguments)
        assert action["action"] == "done", action
        return action["summary"]

    def still_open(self, path=None):
        text = self.repo.git("show", f"HEAD:{path or self.path}")
        return [line.partition("]")[2].strip("* ") for line in text.splitlines() if "- [ ]" in line]


def made(*ids):
    return {id: {f"{id}.txt": "made\n"} for id in ids}


def test_a_spec_kit_feature_is_listed_and_its_workers_are_told_of_its_documents(repo):
    documents = dict.fromkeys(["specs/001-total/data-model.md", ".specify/memory/constitution.md"], "x\n")
    chat = Chat(repo, "specs/001-total/tasks.md", "- [ ] T001 Sum\n", made("T001"), documents)
    listing = repo.json("status")["changes"]
    assert [(each["change"], each["summary"]) for each in listing] == [("001-total", "0 of 1 task done")]
    chat.finish()
    assert all(path in chat.briefs[0] for path in documents)


KIRO = """\
- [ ] 1. Basket
  - [ ] 1.1 Add items
  - [ ]* 1.2 Fuzz it
    - [ ] with a seed
"""


def test_an_optional_task_is_left_open_and_named_until_it_is_asked_for(repo):
    chat = Chat(repo, ".kiro/specs/basket/tasks.md", KIRO, made("1.1", "1.2"))
    assert "Optional, so left open: 1.2." in chat.finish()
    assert chat.still_open() == ["1.2 Fuzz it", "with a seed"]
    assert "left open: 1.2" in repo.ok("status", "basket")
    assert "Optional" not in chat.finish("--only", "1.2")
    assert chat.jobs == ["1.1", "1.2"] and not chat.still_open()


def test_the_start_question_offers_optional_tasks_and_shows_hidden_boxes(repo):
    plan = KIRO + "\n## Notes\n```\n- [ ] 2. Lost\n```\n"
    chat = Chat(repo, ".kiro/specs/basket/tasks.md", plan, made("1.1", "1.2"), config="checks: []\n")
    question = chat.go()["question"]
    assert "left open: 1.2" in question["text"] and "line 8 (2. Lost)" in question["text"]
    [command] = [option["command"] for option in question["options"] if option["command"].endswith(" all")]
    repo.ok(*shlex.split(command)[1:])
    assert "line 8 (2. Lost)" in chat.finish() and chat.jobs == ["1.1 1.2"]


STEPS = """\
### Task 1: Sum
**Files:** `sum.txt`
- [ ] **Step 1: Write it**

```python
def total(): ...
```
- [ ] **Step 2: Commit**

```bash
git commit -am "feat: sum"
```
### Task 2: Print
- [ ] **Step 1: Show it**
- [ ] **Step 2: Commit**
"""


def test_a_commit_step_is_ticked_with_the_work_before_it_and_rolled_back_with_it(repo):
    chat = Chat(repo, ".omo/plans/sum.md", STEPS, made("step-1-write", "step-1-show"))
    chat.finish()
    assert chat.jobs == ["step-1-write", "step-1-show"] and not chat.still_open()
    assert "def total" in chat.briefs[0] and "`sum.txt`" in chat.briefs[0] and "git commit -am" not in chat.briefs[0]
    repo.ok("rollback", "sum")
    assert chat.still_open() == ["Step 1: Show it", "Step 2: Commit"]


def test_a_commit_step_that_is_all_that_is_left_is_ticked(repo):
    chat = Chat(repo, ".omo/plans/sum.md", "- [x] 1. Sum\n- [ ] 2. Commit\n", {})
    chat.finish()
    assert not chat.jobs and not chat.still_open()


def test_an_archive_step_is_ticked_by_the_archive_which_optional_tasks_do_not_hold_up(repo, openspec):
    documents = {
        "openspec/config.yaml": "schema: spec-driven\n",
        f"{CHANGE}/.openspec.yaml": "schema: spec-driven\nskip_specs: true\n",
        f"{CHANGE}/proposal.md": "## Why\nShoppers lose their baskets too often, and support spends hours on it.\n",
    }
    chat = Chat(repo, PLAN, KIRO + "- [ ] 2. Run `openspec archive demo`\n", made("1.1"), documents)
    assert "until the change is archived: 2." in chat.finish() and chat.jobs == ["1.1"]
    repo.ok("archive", "demo")
    [path] = repo.path.glob("openspec/changes/archive/*/tasks.md")
    assert chat.still_open(path.relative_to(repo.path).as_posix()) == ["1.2 Fuzz it", "with a seed"]
    assert not repo.git("status", "--porcelain")


def test_propose_upgrades_a_list_where_its_tool_keeps_it(repo):
    ids = [f"T{number}" for number in range(1, 8)]
    chat = Chat(
        repo, ".omo/plans/sum.md", "".join(f"- [ ] {id} Make it\n" for id in ids) + "- [ ] T8 Commit\n", made(*ids)
    )
    told = repo.ok("next", "sum", "--phase", "propose")
    assert "sum.md is a plain list" in told and "W024" in told
    tasks = "".join(f"- [ ] {id} Make it\n  - files: {id}.txt\n  - verify: `test -f {id}.txt`\n" for id in ids)
    repo.write({chat.path: f"<!-- deps: -->\n{tasks}"})
    assert "Wave 1: T1, T2, T3, T4, T5, T6, T7" in chat.finish("--phase", "propose")
    assert not repo.git("status", "--porcelain") and not repo.has("openspec/changes/sum")


GUIDES = "- [ ] 1. Write `docs/colour.md`, like guides/old.md\n- [ ] 2. Write `docs/spacing.md`\n"


def test_a_path_in_a_title_must_exist_unless_a_departure_names_it(repo):
    chat = Chat(repo, PLAN, GUIDES, {"1": {"docs/colour.md": "x\n"}}, {"site/guides/old.md": "x\n"})
    chat.flags = ["--departure", "colour.md is shorter than planned"]
    chat.do(repo.json("next", "demo")["jobs"][0])
    chat.flags = ["--departure", "docs/spacing.md would be empty"]
    chat.finish()
    assert "but docs/spacing.md was never made" in chat.briefs[1]
    assert chat.jobs == ["1 2", "1 2"] and not chat.still_open()


def test_a_job_that_changes_nothing_needs_a_departure_for_each_task(repo):
    chat = Chat(repo, PLAN, "- [ ] T1 Look\n- [ ] T2 Listen\n", {})
    chat.flags = ["--departure", "T1 was already so"]
    assert chat.go()["action"] == "halted" and "says why for T2" in chat.briefs[1]
