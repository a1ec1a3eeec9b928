"""Timing whole processes, and the projects that they run in."""

import os
import random
import subprocess
import time

from crew import Crew, graph_plan
from scratch import CHANGE, Repo

OPENSPEC = ["openspec", "instructions", "apply", "--change", "demo", "--json"]


def once(command, repo):
    """Milliseconds, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen(command, cwd=repo.path, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    process.returncode = status
    assert status == 0, command
    return (time.perf_counter() - start) * 1000, usage.ru_maxrss / 1024


def fastest(commands, repo, runs=21, prepare=lambda name: None):
    """The best time of each. They take turns, so that a quiet spell on the machine meets them all."""
    times = {name: [] for name in commands}
    for _ in range(runs):
        for name, command in commands.items():
            prepare(name)
            times[name].append(once(command, repo)[0])
    return {name: min(each) for name, each in times.items()}


def random_graph(count, seed=0):
    chance = random.Random(seed)
    return {
        f"T{n}": [f"T{m}" for m in sorted(chance.sample(range(1, n), min(n - 1, chance.randint(0, 2))))]
        for n in range(1, count + 1)
    }


def project(path, graph, config="checks: []", **options):
    """A built project with a change that OpenSpec can list."""
    repo = Repo.create(path)
    documents = {
        f"{CHANGE}/proposal.md": "## Why\nTo be measured.\n",
        f"{CHANGE}/.openspec.yaml": "schema: spec-driven\n",
    }
    crew = Crew(repo, graph_plan(graph), config, documents, **options)
    repo.ok("lint", "--fix")
    repo.ok("build")
    repo.commit()
    return crew
