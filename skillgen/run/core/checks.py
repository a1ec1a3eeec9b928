"""What the remembered results say about the checkout as it is now."""

from collections.abc import Collection, Sequence

from skillgen.run.core.state import Event
from skillgen.run.core.steps import HOOK, Situation


def judge(now: Situation, commands: Sequence[str], advisory: Collection[str] = ()) -> tuple[list[str], Event | None]:
    """The commands that are still to run, or else the first real failure. A failure counts once it has repeated."""
    results = now.state.results.get(now.checkout.tree, {}) if commands else {}
    due: list[str] = []
    for command in dict.fromkeys(commands):
        runs = results.get(command, [])
        if runs and (not runs[-1]["exit"] or command in advisory):
            continue
        if len(runs) > 1:
            return due, None if due else runs[-1]
        due.append(command)
    return due, None


def describe(run: Event) -> str:
    """A failure in words that may go in the record: never with the command's output."""
    if run["command"].startswith(HOOK):
        return f"{HOOK} rejected the commit"
    return f"`{run['command']}` {'ran out of time' if run['timed_out'] else 'exited with ' + str(run['exit'])}"
