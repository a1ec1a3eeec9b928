"""Random graphs, random agents and random answers."""

import os
import random
import shlex

import pytest
from crew import Crew
from scratch import PLAN


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("SKILLGEN_SEEDS", "8").split("-"))))
def test_every_run_ends_and_no_commit_ticks_a_box_that_its_files_do_not_earn(repo, seed):
    chance = random.Random(seed)
    ids = [f"T{number}" for number in range(1, chance.randint(2, 8) + 1)]
    graph = {id: [other for other in ids[:index] if chance.random() < 0.3] for index, id in enumerate(ids)}
    crew = Crew(repo, graph, f"max_parallel: {chance.randint(2, 4)}\nchecks: ['! grep -qs poison *.txt']")
    repo.write({"README.md": "mine"})

    def worker(job):
        [task] = job["tasks"]
        file = f"{task.lower()}.txt"
        match chance.randrange(16):
            case 0:
                crew.writes({file: "wrong"})(job)
            case 1:
                crew.writes({file: "ok poison"})(job)
            case 2:
                crew.writes({file: "ok", f"{chance.choice(ids).lower()}.txt": "ok, by another"})(job)
            case 3:
                crew.writes({PLAN: repo.read(PLAN).replace(f"[ ] {task}:", f"[x] {task}:")})(job)
            case 4 | 5:
                crew.writes({file: "half"}, chance.choice(["lost", "blocked", "spec-problem", "needs-user"]))(job)
            case 6 if repo.run("claim", "demo", job["id"], f"{chance.choice(ids).lower()}.txt").code:
                pass
            case _:
                crew.writes({file: f"ok {job['id']}"})(job)

    def judge(job):
        crew.report(job, chance.choice(["pass"] * 7 + ["fail", "lost", "spec-problem"]))

    crew.workers = dict.fromkeys(ids, worker)
    crew.judges = dict.fromkeys(["spec-reviewer", "quality-reviewer", "tester", "verifier"], judge)
    for _ in range(60):
        action = crew.go()
        if action["action"] in ("done", "halted"):
            break
        if action["action"] == "ask":
            # The user neither vouches for a task nor defers one, so each tick is the helper's own.
            options = [shlex.split(option["command"])[-1] for option in action["question"]["options"]]
            crew.answer(
                action, chance.choice([each for each in options if each not in ("stop", "mine", "done", "defer")])
            )

    assert action["action"] in ("done", "halted")
    assert (action["action"] == "done") <= (set(ids) <= set(crew.ticked()))
    assert repo.read("README.md") == "mine" and not repo.git("diff", "--", PLAN).count("+- [x]")
    before = set()
    for commit in repo.git("rev-list", "--reverse", "HEAD").split()[1:]:
        plan = repo.git("show", f"{commit}:{PLAN}")
        ticked = {id for id in ids if f"[x] {id}:" in plan}
        for id in ticked - before:
            assert repo.git("show", f"{commit}:{id.lower()}.txt").startswith("ok")
            assert repo.sh(f"git grep -q poison {commit} -- '*.txt'", check=False).code == 1
        before = ticked
