"""Running a task's last failing check again, on the very commit that it failed on."""

from skillgen.drivers.inbox import task_named
from skillgen.errors import SkillgenError
from skillgen.files import quoted
from skillgen.repo.change import Change
from skillgen.repo.shell import tail
from skillgen.repo.store import Store
from skillgen.rooms.pool import Rooms
from skillgen.rooms.room import SetupFailed

_OUTPUT_SHOWN = 20_000


def reproduce(change: Change, id: str) -> tuple[str, bool]:
    """What the check printed, and whether it passes now."""
    task = task_named(change, id)
    runs = [failure.run for failure in change.state.tasks[task].failures if failure.run and failure.run.commit]
    if not runs:
        raise SkillgenError(f"{task} has failed no check in a room; see {change.command('status')}")
    run, store = runs[-1], Store(change.git, change.home)
    if change.git.missing([run.commit], store.variables):
        raise SkillgenError(f"the commit on which {task} failed is no longer kept; see {change.command('status')}")
    log = change.desk_file("reproduce.log")
    log.unlink(missing_ok=True)
    with Rooms(change.git, change.room_config, store.folder).take("check") as room:
        try:
            room.enter(run.commit, change.state.branch, log, head=f"{run.commit}~" if run.check.is_hook else None)
            outcome = room.hook(run.check.command, [], log) if run.check.is_hook else room.check(run.check.command, log)
        except SetupFailed as failure:
            outcome = failure.exit
    ending = f"Exit code {outcome.code}. Until the next check, the files are in {quoted(str(room.root))}"
    return f"{tail(log, _OUTPUT_SHOWN)}\n{ending}".lstrip(), outcome.ok
