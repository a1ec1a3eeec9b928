"""Measure skillgen beside the real OpenSpec CLI: `python benchmarks/run.py [SECTION...]` prints Markdown tables.

It needs the test extra, and HOST_TOOLS as the host tests do.
"""

import compileall
import os
import sys
import sysconfig
import tempfile
from pathlib import Path

sys.path[1:1] = [str(Path(__file__).parent.parent / "tests")]

import commands
import growth
import prompts
import schedules
import teams
import unattended

import skillgen

SECTIONS = {
    "commands": commands.everyday,
    "wave": commands.whole_wave,
    "teams": teams.finished_change,
    "growth": growth.plans,
    "journal": growth.journal,
    "schedules": schedules.optimality,
    "bytes": prompts.bytes_read,
    "run": unattended.wall_time,
    "suite": unattended.with_a_slow_suite,
    "driver": unattended.driver,
}

if __name__ == "__main__":
    tools = Path(os.environ["HOST_TOOLS"]).resolve() / "node_modules/.bin"
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), str(tools), os.environ["PATH"]])
    os.environ.update(OPENSPEC_TELEMETRY="0", DO_NOT_TRACK="1")
    settings = {"user.name": "Benchmark", "user.email": "benchmark@example.com", "gc.auto": "0"}
    os.environ["GIT_CONFIG_PARAMETERS"] = " ".join(f"'{key}={value}'" for key, value in settings.items())
    compileall.compile_dir(Path(skillgen.__file__).parent, quiet=1)  # As pip does, for an editable install too.
    for name in sys.argv[1:] or SECTIONS:
        with tempfile.TemporaryDirectory() as folder:
            os.environ["XDG_CACHE_HOME"] = f"{folder}/cache"
            print(f"\n## {name}\n")
            for number, row in enumerate(SECTIONS[name](Path(folder))):
                print(f"| {' | '.join(map(str, row))} |", flush=True)
                if not number:
                    print("|---" * len(row) + "|")
