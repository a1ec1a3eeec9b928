"""A script that stands in for a coding agent in `skillgen demo`. No model is involved, and it reads no brief.

As a worker it copies the prepared files of its task into the room. Those of T3 have a bug, which it does not test for,
so skillgen's own check finds it. As a reviewer it passes whatever it is given.

It also shows all that `skillgen run --command` asks of an agent: change the files, and call `skillgen report`.
"""

import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

PAUSE = float(sys.argv[1]) if sys.argv[1:] else 0  # In seconds, so that there is time to watch.
PAUSES_FOR_A_FILE = {"T2": 7}  # One task is slow, to show that the others do not wait for it.


def say(action: str, pauses: int = 1) -> None:
    print(action, flush=True)
    time.sleep(PAUSE * pauses)


def work(task: str) -> None:
    prepared = Path(__file__).with_name(task)
    files = sorted(prepared.glob("*/*.py"))
    is_retry = all(file.relative_to(prepared).exists() for file in files)  # A retry starts from the failed work.
    if is_retry and prepared.with_name(f"{task}-retry").exists():
        prepared = prepared.with_name(f"{task}-retry")
    for file in sorted(prepared.glob("*/*.py")):
        target = file.relative_to(prepared)
        say(f"write {target.as_posix()}", PAUSES_FOR_A_FILE.get(task, 1))
        shutil.copyfile(file, target)


def report(outcome: str, summary: str) -> None:
    job = [os.environ["SKILLGEN_CHANGE"], os.environ["SKILLGEN_JOB"]]
    skillgen = shutil.which("skillgen") or "skillgen"
    command = [skillgen, "report", *job, "--outcome", outcome, "--summary", summary]
    subprocess.run(command, stdout=subprocess.DEVNULL, check=True)


if os.environ["SKILLGEN_ROLE"] == "worker":
    for id in os.environ["SKILLGEN_TASKS"].split():
        work(id)
    report("done", "The script copied its prepared files.")
else:
    say("pass, without looking")
    report("pass", "This verdict is scripted: nothing was read.")
