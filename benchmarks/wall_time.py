"""Apply on real OpenCode with OMO, with scripted agents that each take a fixed time."""

import subprocess
import sys
import time
from pathlib import Path

WORKER_SECONDS, JUDGE_SECONDS = 10, 5
PLANS = {
    5: {"T1": [], "T2": [], "T3": ["T1"], "T4": ["T1", "T2"], "T5": ["T3", "T4"]},
    # Two interfaces, twelve slices, eight that build on them, and two that join things up.
    24: {"T1": [], "T2": []}
    | {f"T{n}": [f"T{1 + n % 2}"] for n in range(3, 15)}
    | {f"T{n}": [f"T{n - 12}"] for n in range(15, 23)}
    | {"T23": ["T15", "T16"], "T24": ["T21", "T22"]},
}


def on_the_real_host(folder):
    import stage
    import troupe
    from scratch import PLAN, Repo

    from skillgen import fix_plan, parse_plan

    yield "tasks", "in waves", "one at a time", "speed-up", "critical-path bound"
    for count, graph in PLANS.items():
        text, seconds = fix_plan(troupe.plan(graph)), []
        for cap in (8, 1):
            repo = Repo.create(folder / f"{count}-{cap}")
            repo.write({PLAN: text, "skillgen.yaml": f"confirm: never\nmax_parallel: {cap}"})
            repo.ok("build")
            repo.commit()
            seconds.append(float(subprocess.check_output(stage.isolated(sys.executable, __file__, repo.path))))
        # Each task of the longest chain is worked on and then reviewed, and the closing gates follow.
        bound = len(parse_plan(text).critical_path) * (WORKER_SECONDS + JUDGE_SECONDS) + JUDGE_SECONDS
        yield count, f"{seconds[0]:.0f} s", f"{seconds[1]:.0f} s", f"{seconds[1] / seconds[0]:.1f}x", f"{bound} s"


if __name__ == "__main__":
    sys.path.append(str(Path(__file__).parent.parent / "tests/hosts"))
    from stage import Stage
    from troupe import Troupe

    cast = Troupe(
        sys.argv[1], before_report=lambda role: time.sleep(WORKER_SECONDS if role == "worker" else JUDGE_SECONDS)
    )
    start = time.perf_counter()
    Stage(sys.argv[1], cast).slash("skillgen-apply", "demo")
    assert cast.endings[0].strip().endswith("status: done"), cast.endings
    print(time.perf_counter() - start)
