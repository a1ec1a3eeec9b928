"""What a call did that the user would want to know. What stays true afterwards is also in `status`."""

from collections.abc import Iterable, Iterator

from skillgen.engine import events, facts
from skillgen.engine.progress import upgrade_hint
from skillgen.engine.steps import some
from skillgen.repo.change import Change


def notices(change: Change, happened: Iterable[facts.Event]) -> Iterator[str]:
    for event in happened:
        match event:
            case facts.Landed(what="wave"):
                yield f"Committed Wave {event.wave}: {some([tick.task for tick in event.ticks])}."
            case events.Failed():
                yield f"{some(list(event.marks))} not done ({event.outcome}): {event.reason[:300]}"
            case events.Held(unit):
                yield f"The work of {unit} is held until later work makes it pass."
            case events.Stashed(commit, name) if name:
                yield f'Stashed as "{name}". If it is wanted back: git stash apply {commit[:12]}'
            case events.Reverting(undone=[_, *_]):
                yield f"The commit of {some(event.undone)} was undone, so that is open again."
            case facts.Reopened(tasks, broken=True):
                yield f"The command of {some(tasks)} no longer passes, so that is open again."
            case events.LeftOut(paths):
                yield f"A hook or an agent changed {some(paths)} in a room; no task names that, so it is left out."
            case events.Ignored(paths):
                yield f"Git ignores {some(paths)}, so no commit has that."
            case facts.Followed(_, tasks):
                yield f"Added follow-up tasks to the plan: {some(tasks)}."
            case facts.Owed():
                yield f"Debt {event.debt}: {event.text[:200]}"
            case events.Confirmed() if event.branch:  # The start question, which says this, was not asked.
                yield from upgrade_hint(change.plan, change.config)
