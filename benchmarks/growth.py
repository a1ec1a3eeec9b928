"""How cost grows with the plan and with the journal."""

import json

from crew import independent
from measure import fastest, once, project
from scratch import PLAN, Repo

SHAPES = {
    "chain": lambda n: f"(depends: T{n - 1})" if n else "",
    "flat list": lambda n: "",
    "one shared file": lambda n: f"[P]\n  - files: shared.py, own{n}.py",
    "many globs": lambda n: f"[P]\n  - files: src/m{n % 97}/**/*.py, docs/**/*_{n}.md",
    "folders among files": lambda n: f"[P]\n  - files: {'src/' if n % 2 else f'src/f{n}.py'}",
    "full fields": lambda n: (
        f"(depends: {f'T{n // 2}' if n else 'none'})\n  - files: a{n}.py, t{n}.py\n  - verify: `t {n}`\n  - covers: R{n}"
    ),
}


def plans(folder):
    repo = Repo.create(folder / "repo")
    yield "`waves` on", "1,000 tasks", "10,000 tasks", "growth", "peak memory"
    for name, rest in SHAPES.items():
        runs = []
        for count in (1_000, 10_000):
            repo.write({PLAN: "".join(f"- [ ] T{n}: Do the next thing {rest(n)}\n" for n in range(count))})
            runs.append(min(once(["skillgen", "waves", "demo"], repo) for _ in range(5)))
        (small, _), (large, memory) = runs
        yield name, f"{small:.0f} ms", f"{large:.0f} ms", f"{large / small:.1f}x", f"{memory:.0f} MB"


def journal(folder):
    """The events of a real run with failures, repeated under new ids."""
    crew = project(folder / "repo", independent(8))
    crew.workers["T2"] = crew.in_turn(crew.writes({"t2.txt": "wrong"}), crew.honest)
    crew.finish()
    [path] = crew.repo.path.glob(".git/skillgen/*.jsonl")
    real = path.read_text()
    events = [event for line in real.splitlines() for event in json.loads(line)]
    yield "events in the journal", "`status`", "`note`"
    for count in (100, 1_000, 10_000):
        copies = [events[n % len(events)] | {"id": f"copy{n}"} for n in range(count)]
        path.write_text("".join(json.dumps([event]) + "\n" for event in copies) + real)
        commands = {name: ["skillgen", *name.split()] for name in ("status demo", "note demo x")}
        yield f"{count:,}", *(f"{each:.0f} ms" for each in fastest(commands, crew.repo, 5).values())
