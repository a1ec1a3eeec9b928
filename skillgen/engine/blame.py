"""Finding whose work fails. Every trial is a commit in a room, so the user's files are never touched."""

from collections.abc import Sequence
from typing import NamedTuple

from skillgen.engine.checking import first_failure, trial_of, verifies_of
from skillgen.engine.events import Checked, Verify
from skillgen.engine.situation import Situation
from skillgen.engine.units import Unit
from skillgen.engine.work import Trial


class Blame(NamedTuple):
    culprits: list[Unit]  # Empty if the tip fails by itself.
    verify: Verify | None = None  # The task's command that failed, if it was one.


def blame(now: Situation, batch: Sequence[Unit], failure: Checked) -> Blame:
    verify = _verify_that_failed(now, batch, failure)
    owners = [unit for unit in batch if verify and (set(unit.tasks) & set(verify.tasks) or verify in unit.blamed)]
    if not now.is_isolated and not failure.check.is_hook:  # The checkout cannot be searched.
        return Blame(owners or list(batch), verify)
    others = [unit for unit in batch if unit not in owners]
    if not owners:
        culprit = _first_to_break(now, [], others, failure)
        tip_is_red = culprit is others[0] and _repeats(now, _without_work(now, batch, failure), failure)
        return Blame([] if tip_is_red else [culprit])
    if others and not _repeats(now, trial_of(now, owners, without=others), failure):
        return Blame([_first_to_break(now, owners, others, failure)], verify)
    return Blame(owners[-1:], verify)


def _without_work(now: Situation, batch: Sequence[Unit], failure: Checked) -> Trial:
    """A hook sees only what is staged, and it may be the plan or the record that it objects to."""
    trial = trial_of(now, without=batch)
    return trial._replace(ticks=trial_of(now, batch).ticks) if failure.check.is_hook else trial


def _verify_that_failed(now: Situation, batch: Sequence[Unit], failure: Checked) -> Verify | None:
    """A failed install is nobody's own command, and nor is one that is also a check of the project."""
    if failure.setup or failure.check.is_hook:
        return None
    same = [verify for verify in verifies_of(now, batch) if verify.command == failure.check.command]
    is_check = failure.check.command in now.project_checks and failure.check.command not in now.state.advisory
    return same[0] if same and not is_check else None


def _repeats(now: Situation, trial: Trial, failure: Checked) -> bool:
    """Where an install failed, only the install counts: its check may be a `verify`, which fails without its work."""
    run = first_failure(now, trial, [failure.check], rerun=False)
    return run is not None and bool(run.setup or not failure.setup)


def _first_to_break(now: Situation, pinned: Sequence[Unit], suspects: Sequence[Unit], failure: Checked) -> Unit:
    """Bisect: `pinned` alone is taken to pass, and is known to fail with all the suspects."""
    good, bad = 0, len(suspects)
    while bad - good > 1:
        middle = (good + bad) // 2
        if not _repeats(now, trial_of(now, [*pinned, *suspects[:middle]], without=suspects[middle:]), failure):
            good = middle
        else:
            bad = middle
    return suspects[good]
