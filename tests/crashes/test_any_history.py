"""Workers, the user, a teammate and kills take turns at random. After each turn the helper's promises must hold.

SKILLGEN_SEEDS=100 tries more histories, and SKILLGEN_SEEDS=40-60 a range of them.
"""

import itertools
import os
import random
import re
import shlex
import subprocess

import pytest
from crew import Crew
from dying import kill
from scratch import PLAN, Repo

CHECK = "! grep -qs poison t*.txt"
TURNS = 30
# Under `run`. The job's number chooses what it does, so that a seed gives the same work each time.
AGENT = """
file=$(echo "$SKILLGEN_TASKS" | tr T t).txt outcome=done
touch "$file"; sed -i '/^ok\\|^wrong\\|^<<<\\|^===\\|^>>>/d' "$file"
case "$SKILLGEN_ROLE $(( (${SKILLGEN_JOB#?} + SEED) % 6 ))" in
  "worker 0") echo wrong >> "$file" ;;
  "worker 1") echo ok poison >> "$file" ;;
  worker*) echo "ok $SKILLGEN_JOB" >> "$file" ;;
  *) outcome=pass ;;
esac
skillgen report demo "$SKILLGEN_JOB" --outcome $outcome --summary scripted
"""


class History:
    """All that the user writes is a line with a word of its own, such as mine-3-x, which can be looked for."""

    def __init__(self, repo, folder, seed):
        self.repo, self.chance, self.numbers = repo, random.Random(seed), itertools.count(1)
        self.ids = [f"T{number}" for number in range(1, self.chance.randint(3, 6) + 1)]
        graph = {id: self.chance.sample(self.ids[:index], index // 2) for index, id in enumerate(self.ids)}
        config = f"checks: ['{CHECK}']\ntiers: {{trivial: 0}}\nmax_parallel: 3"
        self.crew = Crew(repo, graph, config, {"t1.txt": "", "t3.txt": ""})
        if seed % 3 == 0:
            repo.hook("pre-commit", "sed -i 's/ *$//' t*.txt")
        self.mate, self.clone = (self._cloned(folder / name) for name in ("mate", "clone"))
        (folder / "agent.sh").write_text(f"SEED={seed}\n{AGENT}")
        self.run_command = ("run", "demo", "--yes", "--command", f"sh {folder}/agent.sh")
        self.action, self.jobs, self.finished = {}, [], []
        self.written, self.unnamed, self.checked = set(), set(), set()

    def _cloned(self, path):
        self.repo.git("clone", "-q", ".", str(path))
        return Repo(path)

    def _add_line(self, name, line, without=()):
        lines = self.repo.read(name).splitlines() if self.repo.has(name) else []
        self.repo.write(
            {name: "".join(f"{each}\n" for each in [*lines, line] if each is line or not each.startswith(without))}
        )

    def _task_file(self):
        return f"{self.chance.choice(self.ids).lower()}.txt"

    def _git(self, command):
        """The user's own. It may be refused, and what it puts into git is no longer the helper's to keep out."""
        self.repo.sh(command, check=False)
        self.unnamed -= self._words_in_objects()

    # The main agent and the workers.

    def go_on(self):
        if self.jobs or self.finished:
            self.work()
        elif self.action.get("action") == "ask":
            self.answer()
        else:
            self.next()

    def next(self):
        self.action = self.crew.next()
        assert "error" not in self.action, self.action["error"]
        self.jobs, self.finished = self.action.get("jobs", []), []

    def answer(self):
        question, self.action = self.action["question"], {}
        if question["id"].startswith("red"):
            self._git(
                "sed -i 's/poison//' t*.txt; git commit -qnm mend $(git grep -l poison HEAD -- 't*.txt' | cut -c6-)"
            )
        if "I have committed" in question["options"][0]["label"] and question["id"].startswith("changed"):
            paths = " ".join(re.findall(r"t\d\.txt", question["text"]))
            self._git(
                self.chance.choice([f"git add {paths} && git commit -qnm mine {paths}", f"git stash -u -- {paths}"])
            )
        commands = [shlex.split(option["command"])[1:] for option in question["options"]]
        # The user vouches for nothing, so each tick is the helper's own.
        self.repo.run(*self.chance.choice([each for each in commands if each[-1] not in ("stop", "mine", "accept")]))

    def work(self):
        if not self.jobs:
            for job, outcome in self.finished:
                self.crew.report(job, outcome)
            self.finished = []
        for job in self.jobs:
            self.finished.append((job, self._do(job) if job["role"] == "worker" else "pass"))
        self.jobs = []

    def _do(self, job):
        file = f"{job['tasks'][0].lower()}.txt"
        good = f"ok {job['id']} "
        line = self.chance.choice([good] * 5 + ["wrong", "ok poison"])
        self._add_line(file, line, without=("ok", "wrong", "<<<", "===", ">>>"))
        match self.chance.randrange(10):
            case 0:
                self.unnamed.add(word := f"stray-{next(self.numbers)}-x")
                self._add_line("debug.out", word)
            case 1:
                self._git(f"git add {file}")
            case 2:
                self._git(f"git add {file} && git commit -qnm worker {file}")
            case 3:
                return self.chance.choice(["blocked", "lost"])
        return "done"

    def run(self):
        result = self.repo.run(*self.run_command, "--only", self.chance.choice(self.ids))
        assert "status: error" not in result.text
        self.action, self.jobs, self.finished = {}, [], []

    def kill_next(self):
        while self.jobs or self.finished:
            self.work()
        kill(self.repo, self.chance.randrange(1, 200), "next", "demo")
        self.action = {}

    def kill_run(self):
        kill(self.repo, self.chance.randrange(1, 400), *self.run_command)
        self.action, self.jobs, self.finished = {}, [], []

    # The user.

    def edit(self):
        name = self.chance.choice(["README.md", ".env", "drafts/idea.txt", self._task_file()])
        self.written.add(word := f"mine-{next(self.numbers)}-x")
        self._add_line(name, word)
        if not name.startswith("t"):
            self.unnamed.add(word)

    def commit(self):
        self._git(self.chance.choice(["git add README.md", "git commit -qnm mine", "git commit -qnam mine"]))

    def pull(self):
        self.mate.commit({f"mate-{next(self.numbers)}.txt": "theirs\n"}, "mate")
        how = self.chance.choice(["--no-rebase --no-edit", "--rebase --autostash"])
        self._git(f"git pull -q {how} {self.mate.path} main || git rebase --abort || git merge --abort")
        if self.repo.git("ls-files", "--unmerged"):  # The autostash did not fit, and stays in the stash.
            self._git("git reset -q")

    def switch(self):
        self._git(
            "git switch -c side || git switch $(git branch --show-current | grep -qx main && echo side || echo main)"
        )

    def roll_back(self):
        self.repo.run("rollback", "demo")
        self.action, self.jobs, self.finished = {}, [], []

    def tidy(self):
        self._git(self.chance.choice(["git gc -q --prune=now", "rm -rf .skillgen", "rm -rf .git/skillgen/*/objects"]))

    # The promises.

    def _words_in_objects(self, *folders):
        variables = os.environ | {"GIT_ALTERNATE_OBJECT_DIRECTORIES": os.pathsep.join(map(str, folders))}
        command = ["git", "cat-file", "--batch-all-objects", "--batch"]
        return words_in(subprocess.run(command, cwd=self.repo.path, env=variables, capture_output=True).stdout)

    def _stashed(self):
        return "".join(
            self.repo.git("stash", "show", "--patch", "--include-untracked", id)
            for id in self.repo.git("stash", "list", "--format=%H").split()
        )

    def assert_promises(self):
        stores = self.repo.path.glob(".git/skillgen/*/objects")
        assert not self.unnamed & self._words_in_objects(*stores), "something unnamed is in git's objects"
        files = [path for path in self.repo.path.iterdir() if path.is_file()] + list(self.repo.path.glob("drafts/*"))
        gone = self.written - words_in(b"\n".join(path.read_bytes() for path in files))
        if gone:
            kept = self.repo.git("log", "--branches", "--patch", "-m") + self._stashed()
            assert not gone - words_in(kept.encode()), "a line of the user's is lost"
        for commit in set(self.repo.git("rev-list", "--branches", "--grep=^Skillgen-Event").split()) - self.checked:
            self.checked.add(commit)
            self._assert_ticks_pass(commit)

    def _assert_ticks_pass(self, commit):
        self.clone.sh(f"git fetch -qp && git checkout -q --detach {commit}")
        ticked = set(re.findall(r"(?m)^\+- \[x\] (T\d+)", self.clone.git("diff", "HEAD~", "--", PLAN)))
        for id in ticked:
            self.clone.sh(f"grep -q ok {id.lower()}.txt && {CHECK}")


def words_in(content):
    return {word.decode() for word in re.findall(rb"(?:mine|stray)-\d+-x", content)}


WEIGHTS = {
    History.go_on: 14,
    History.next: 1,
    History.kill_next: 4,
    History.run: 0.7,
    History.kill_run: 1,
    History.edit: 4,
    History.commit: 2,
    History.pull: 1,
    History.switch: 1,
    History.roll_back: 0.5,
    History.tidy: 1,
}


@pytest.mark.parametrize("seed", range(*map(int, os.environ.get("SKILLGEN_SEEDS", "4").split("-"))))
def test_ticks_pass_in_a_clone_and_nothing_is_lost_or_leaked(repo, tmp_path, seed):
    history = History(repo, tmp_path, seed)
    turns = history.chance.choices(list(WEIGHTS), list(WEIGHTS.values()), k=TURNS)
    for turn in [*turns, *[History.go_on] * 150]:
        print(turn.__name__, history.action.get("action"), history.action.get("question", {}).get("id"))
        turn(history)
        history.assert_promises()
        turns = turns[1:]
        if not turns and history.action.get("action") in ("done", "halted"):
            return
    pytest.fail(f"the run does not end: {history.action}")
