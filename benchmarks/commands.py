"""Each command as a whole process, against `openspec instructions apply --json` on the same plan."""

import shutil
import sys
import time

from crew import independent
from measure import OPENSPEC, fastest, once, project, random_graph
from scratch import PLAN, Repo

import skillgen


def everyday(folder):
    columns = [_everyday(folder / str(count), count) for count in (10, 200)]
    yield "command", "10 tasks", "of OpenSpec", "200 tasks", "of OpenSpec"
    for name in columns[0]:
        yield (
            name,
            *(cell for each in columns for cell in (f"{each[name]:.0f} ms", f"{each[name] / each['OpenSpec']:.2f}")),
        )


def _everyday(folder, count):
    crew = project(folder / "repo", random_graph(count))
    repo = crew.repo
    repo.ok("build", "--vendor", "--out", str(folder / "vendored"))
    repo.write(
        {
            ".pre-commit-config.yaml": "repos: [{repo: local, hooks: [{id: l, name: l, language: system, entry: skillgen lint}]}]"
        }
    )
    repo.commit()
    crew.next()
    [journal] = repo.path.glob(".git/skillgen/*.jsonl")
    dispatched = journal.read_bytes()
    lines = {
        "`waves`": "waves demo",
        "`lint`": "lint demo",
        "`status`": "status demo",
        "`report`": "report demo j1 --outcome done --summary s",
        "`claim`": "claim demo j1 more.txt",
        "`next`, nothing new": "next demo",
        "`build`": f"build --out {folder}/built",
    }
    commands = {"OpenSpec": OPENSPEC} | {name: ["skillgen", *line.split()] for name, line in lines.items()}
    commands["`build --vendor`"] = [*commands["`build`"], "--vendor"]
    for name in ("`waves`", "`next`, nothing new"):
        commands[f"vendored {name}"] = [
            sys.executable,
            folder / "vendored/skillgen-apply/scripts/skillgen.pyz",
            *lines[name].split(),
        ]
    commands["`lint` through pre-commit"] = ["pre-commit", "run", "--files", PLAN]

    def prepare(name):
        journal.write_bytes(dispatched)
        shutil.rmtree(folder / "built", ignore_errors=True)

    text, library = repo.read(PLAN), []
    for _ in range(11):
        start = time.perf_counter()
        skillgen.compute_waves(skillgen.parse_plan(text))
        library.append((time.perf_counter() - start) * 1000)
    return fastest(commands, repo, prepare=prepare) | {"library: parse and schedule": min(library)}


def whole_wave(folder):
    """A `next` that checks a wave of eight, commits it and dispatches eight more. Its commands take about 2 ms each."""
    yield "files in the repo", "`next`", "OpenSpec", "`git status`", "target"
    for files in (0, 50_000):
        crew = project(folder / str(files), independent(57), "checks: ['true']\ntiers: {trivial: 0}")
        repo: Repo = crew.repo
        repo.commit({f"src/{n % 500}/{n}.py": f"{n}\n" for n in range(files)} | {"one": ""})
        time.sleep(2)  # git rereads any file that is as new as its index.
        repo.git("status")
        times = []
        while len(times) < 6:
            action = crew.next()
            crew.do(action)
            if not any(job["role"] == "worker" and "T1" in job["tasks"] for job in action["jobs"]):
                times.append(once(["skillgen", "next", "demo"], repo)[0])
        others = fastest({"openspec": OPENSPEC, "status": ["git", "status"]}, repo)
        target = 2 * others["openspec"] + 10 * others["status"] * bool(files)
        yield (
            f"{files or 'a few':}",
            *(f"{each:.0f} ms" for each in (min(times), *others.values(), target)),
        )
