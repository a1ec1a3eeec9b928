"""Scripted agents around the real helper. Task T1 is done by writing "ok" into t1.txt."""

import json
import shlex
from pathlib import Path

from scratch import CHANGE, PLAN, validator

DIAMOND = {"T1": [], "T2": [], "T3": ["T1"], "T4": ["T1", "T2"], "T5": ["T3", "T4"]}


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

    def report(self, job, outcome="done", *more):
        self.repo.ok(
            "report", "demo", job["id"], "--outcome", outcome, "--summary", f"{job['id']} says {outcome}", *more
        )

    def honest(self, job):
        self.repo.write({f"{task.lower()}.txt": "ok\n" for task in job["tasks"]})
        self.report(job)

    def writes(self, files, outcome="done"):
        def worker(job):
            self.repo.write(files)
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
        """Up to the first action that is not a dispatch."""
        for _ in range(80):
            action = self.next(*arguments)
            if action.get("action") != "dispatch":
                return action
            self.do(action)
        raise AssertionError("the run does not end")

    def finish(self, *arguments, ending="done"):
        action = self.go(*arguments)
        assert action.get("action") == ending, action
        if ending == "done" and self.repo.has(record := f"{CHANGE}/skillgen-record.jsonl"):
            for line in self.repo.read(record).splitlines():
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

    def waves(self):
        return [subject.partition("complete ")[2] for subject in self.repo.subjects() if "complete " in subject]
