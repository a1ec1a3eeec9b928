"""`skillgen run` with scripted agents that sleep: its wall time beside the least possible, and what its driver uses."""

import json
import os
import pty
import random
import subprocess
import threading
import time
from contextlib import suppress
from functools import cache
from pathlib import Path

from agents import WRITE, Agents
from crew import graph_plan, independent
from measure import random_graph
from scratch import PLAN, Repo

import skillgen

SLOTS = 8
JUDGE_SECONDS = 2
SUITE_SECONDS = 10


def _project(folder, count, seed, config=""):
    """Workers take a log-normal time with a median of 3 s."""
    chance = random.Random(seed)
    graph = random_graph(count, seed)
    seconds = {id: round(3 * chance.lognormvariate(0, 0.6), 2) for id in graph}
    agents = Agents(Repo.create(folder / "repo"), graph_plan(graph), config, confirm="never")
    cases = " ".join(f"{id}) sleep {each};;" for id, each in seconds.items())
    agents.worker = f"case $TASK in {cases} esac; {WRITE}"
    agents.judge = f"sleep {JUDGE_SECONDS}"
    return agents, graph, seconds


def _bound(agents, graph, seconds, suite=0):
    """The longest chain with its reviews, or all the work over the slots; then the closing gates."""
    tasks = skillgen.parse_plan(agents.repo.read(PLAN)).tasks

    @cache
    def finish(id):
        own = seconds[id] + JUDGE_SECONDS * tasks[id].critical + suite
        return own + max(map(finish, graph[id]), default=0)

    return suite + max(*map(finish, graph), sum(seconds.values()) / SLOTS + suite) + JUDGE_SECONDS


def _run(agents):
    start = time.perf_counter()
    run = agents.start()
    assert run.communicate() and run.returncode == 0
    return time.perf_counter() - start


def _chat(agents, seconds):
    """Each `next` is timed as a process. A wave counts as its slowest job, and the main agent takes no time."""
    total = 0
    while True:
        start = time.perf_counter()
        action = json.loads(agents.repo.sh("skillgen next demo --json").out)
        total += time.perf_counter() - start
        if action["action"] == "done":
            return total
        total += max(seconds[job["tasks"][0]] if job["role"] == "worker" else JUDGE_SECONDS for job in action["jobs"])
        agents.chat.do(action)


def wall_time(folder):
    yield "tasks", "seed", "bound", "`run`", "of the bound", "chat", "of the bound"
    for count, seed in ((16, 1), (16, 2), (16, 3), (100, 1), (100, 2)):
        agents, graph, seconds = _project(folder / f"{count}-{seed}", count, seed)
        bound, run = _bound(agents, graph, seconds), _run(agents)
        chat = _chat(_project(folder / f"{count}-{seed}-chat", count, seed)[0], seconds)
        yield (
            count,
            seed,
            f"{bound:.1f} s",
            f"{run:.1f} s",
            f"{run / bound:.2f}",
            f"{chat:.1f} s",
            f"{chat / bound:.2f}",
        )


def with_a_slow_suite(folder):
    """The bound has one run of the suite at the start, and one for each task of the chain."""
    yield "tasks", "bound", "`run`", "of the bound", "landings", "runs of the suite"
    for count in (16, 100):
        runs = folder / f"runs-{count}"
        config = f"checks: ['echo >> {runs}; sleep {SUITE_SECONDS}']"
        agents, graph, seconds = _project(folder / str(count), count, 1, config)
        bound, run = _bound(agents, graph, seconds, SUITE_SECONDS), _run(agents)
        landings = len(agents.repo.json("status", "demo")["waves"])
        yield count, f"{bound:.0f} s", f"{run:.0f} s", f"{run / bound:.2f}", landings, len(runs.read_text())


def driver(folder):
    """Eight agents sleep, in a plan of 300 tasks. Then the plan is run to its end."""
    yield "output", "of a core, while it waits", "peak memory"
    for name in ("pipe", "terminal"):
        agents = Agents(Repo.create(folder / name / "repo"), independent(300), confirm="never")
        agents.worker = f"test -e $LOG/go || sleep 15; {WRITE}"
        ours, theirs = pty.openpty() if name == "terminal" else os.pipe()
        threading.Thread(target=_drain, args=(ours,), daemon=True).start()
        command = ["skillgen", "run", "demo", "--command", agents.command]
        run = subprocess.Popen(command, cwd=agents.repo.path, stdout=theirs, env=os.environ | {"TERM": "xterm"})
        agents.wait_for("T8.started")
        time.sleep(2)
        before = _cpu_seconds(run.pid)
        time.sleep(10)
        share = (_cpu_seconds(run.pid) - before) / 10
        (agents.log / "go").touch()
        peak = 0
        while run.poll() is None:
            peak = max(peak, _peak_megabytes(run.pid))
            time.sleep(0.2)
        assert run.returncode == 0
        yield name, f"{share:.1%}", f"{peak:.0f} MB"


def _drain(descriptor):
    with suppress(OSError):
        while os.read(descriptor, 65536):
            pass


def _cpu_seconds(pid):
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def _peak_megabytes(pid):
    lines = Path(f"/proc/{pid}/status").read_text().splitlines()
    return next((int(line.split()[1]) / 1024 for line in lines if line.startswith("VmHWM")), 0)
