"""Scripted agents around the real helper. Task T1 is done by writing "ok" into t1.txt."""

import json
import shlex
from pathlib import Path

from scratch import PLAN, RECORD, validator

DIAMOND = {"T1": [], "T2": [], "T3": ["T1"], "T4": ["T1", "T2"], "T5": ["T3", "T4"]}
LIST = "## 1. Core\n- [ ] 1.1 One\n  - [ ] looks right\n- [ ] 1.2 Two\n\n## 2. More\n- [ ] 2.1 Three\n- [ ] 2.2 Four\n"
ANYTHING = "- [ ] 1.1 Anything\n"


def graph_plan(graph, **fields):
    """`fields` replaces a task's sub-bullets."""
    block = "".join(f"{id}: [{', '.join(needs)}]\n" for id, needs in graph.items())
    text = f"<!-- deps:\n{block}-->\n\n"
    for id in graph:
        bullets = fields.get(id, [f"files: {id.lower()}.txt", f"verify: `grep -q ok {id.lower()}.txt`"])
        text += f"- [ ] {id}: Write part {id}\n" + "".join(f"  - {bullet}\n" for bullet in bullets)
    return text


def independent(count):
    return {f"T{number}": [] for number in range(1, count + 1)}


def leave_work_about(repo):
    """Returns a function that fingerprints it, in the index too."""
    repo.commit({"staged.txt": "0\n", "gone.txt": "0\n", ".gitignore": "*.env\n"})
    repo.write({"staged.txt": "1\n", "added.txt": "1\n", "later.txt": "1\n"})
    repo.sh("git add staged.txt added.txt && git add -N later.txt && rm gone.txt")
    files = {"staged.txt": "2\n", "README.md": "edited\r\n", "notes/idea.txt": "untracked", "a.env": "ignored"}
    repo.write(files)
    return lambda: (repo.dirt(), repo.git("diff", "--cached"), repo.git("stash", "list"), [*map(repo.read, files)])


class Crew:
    """Plays the main agent. `workers` maps a task to a function of the job, and `judges` a role."""

    def __init__(self, repo, plan=None, config="", files=None, confirm="never"):
        self.repo, self.workers, self.judges = repo, {}, {}
        self.jobs, self.notices = [], []
        if plan:
            text = graph_plan(plan) if isinstance(plan, dict) else plan
            repo.commit({PLAN: text, "skillgen.yaml": f"confirm: {confirm}\n{config}", **(files or {})})

    def next(self, *arguments):
        action = self.repo.json("next", "demo", *arguments)
        self.notices += action.get("notices", [])
        return action

    def claim(self, job, *paths):
        """Whatever the helper grants of these paths."""
        if paths and self.repo.run("claim", "demo", job["id"], "--", *paths).code and paths[1:]:
            for path in paths:
                self.claim(job, path)

    def report(self, job, outcome="done", *more):
        """If the helper lists paths that no job owns, they are disowned: a worker has claimed its own by now."""
        command = ["report", "demo", job["id"], "--outcome", outcome, "--summary", f"{job['id']} says {outcome}", *more]
        result = self.repo.run(*command)
        if result.code:
            assert "no job owns" in result.text, result.text
            listed = [shlex.split(line)[0] for line in result.text.splitlines() if line.startswith("  ")]
            self.repo.ok(*command, *(f"--not-mine={path}" for path in listed))

    def honest(self, job):
        self.writes({f"{task.lower()}.txt": "ok\n" for task in job["tasks"]})(job)

    def writes(self, files, outcome="done", *more):
        """A worker that claims these files and writes them. A content of None deletes the file."""

        def worker(job):
            self.claim(job, *files)
            self.repo.write(files)
            self.report(job, outcome, *more)

        return worker

    def runs(self, command, *claimed, outcome="done"):
        """A worker that claims some paths and runs a shell command."""

        def worker(job):
            self.claim(job, *claimed)
            self.repo.sh(command)
            self.report(job, outcome)

        return worker

    def says(self, *words):
        return lambda job: self.report(job, *words)

    @staticmethod
    def in_turn(*behaviours):
        """The last one stays."""
        queue = list(behaviours)
        return lambda job: (queue.pop(0) if queue[1:] else queue[0])(job)

    def do(self, action):
        for job in action["jobs"]:
            self.jobs.append({**job, "text": Path(job["brief"]).read_text()})
            if job["role"] == "worker":
                self.workers.get(job["tasks"][0], self.honest)(job)
            else:
                self.judges.get(job["role"], self.says("pass"))(job)

    def go(self, *arguments):
        """Up to the first action that is not a dispatch. Notes are taken in, with no edit."""
        for _ in range(80):
            action = self.next(*arguments)
            if "--taken-in" in action.get("command", ""):
                self.repo.ok(*shlex.split(action["command"])[1:])
            elif action.get("action") == "dispatch":
                self.do(action)
            else:
                return action
        raise AssertionError("the run does not end")

    def finish(self, *arguments, ending="done"):
        action = self.go(*arguments)
        assert action.get("action") == ending, action
        if ending == "done" and self.repo.has(RECORD):
            for line in self.repo.read(RECORD).splitlines():
                validator("record").validate(json.loads(line))
        return action

    def answer(self, action, choice, kind=""):
        assert action.get("action") == "ask" and action["question"]["id"].startswith(kind), action
        [command] = [
            each["command"] for each in action["question"]["options"] if each["command"].endswith(f" {choice}")
        ]
        self.repo.ok(*shlex.split(command)[1:])

    def briefs(self, task=None, role="worker"):
        return [job["text"] for job in self.jobs if job["role"] == role and task in (None, *job["tasks"])]

    def ticked(self):
        return [task["id"] for task in self.repo.json("waves", "demo")["tasks"] if task["done"]]

    def tasks(self, field):
        """One field of `status`, by task."""
        return {task["id"]: task[field] for task in self.repo.json("status", "demo")["tasks"]}

    def waves(self):
        """Each wave's commit, as "Wave 1 (T1, T2)", from the record lines that the branch's commits add."""
        log = self.repo.git("log", "--reverse", "--format=", "--patch", "--", RECORD)
        added = [json.loads(line[1:]) for line in log.splitlines() if line.startswith("+{")]
        landed = [event for event in added if event.get("what") == "wave"]
        return [f"Wave {each['wave']} ({', '.join(tick['task'] for tick in each['ticks'])})" for each in landed]
