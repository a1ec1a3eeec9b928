"""Confirming ticks in the checkout as it stands. It needs no journal, history, room or agent."""

import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from skillgen.config import Config, config_at
from skillgen.config.detect import detect_checks
from skillgen.engine.assurance import basis, unfinished
from skillgen.engine.progress import open_checks, ticked_verifies
from skillgen.engine.steps import some
from skillgen.errors import SkillgenError
from skillgen.project import Project, find_project
from skillgen.repo.change import Change, active_or_archived
from skillgen.repo.git import Git
from skillgen.repo.shell import environment, run_command, tail
from skillgen.rules import PLAN

_OUTPUT_KEPT = 10_000
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")


@dataclass(frozen=True)
class CommandResult:
    command: str
    tasks: list[str]  # Those whose ticks rest on it, as CHANGE/ID.
    is_check: bool  # It is one of the project's checks.
    is_advisory: bool  # Its failure does not count.
    exit: int
    timed_out: bool
    seconds: float
    output: str  # The end of it, if the command failed.


@dataclass(frozen=True)
class Problem:
    change: str
    text: str


@dataclass(frozen=True)
class Verification:
    ok: bool
    changes: list[str]
    commands: list[CommandResult]
    problems: list[Problem]  # What `strict` refuses, apart from commands that fail.


@dataclass
class _Wanted:
    command: str
    root: Path
    seconds: float
    tasks: list[str] = field(default_factory=list)
    is_check: bool = False
    is_advisory: bool = False


def verify_changes(*changes: str, strict: bool = False, since: str | None = None) -> Verification:
    """Run the project's checks, and the commands of these changes' ticked tasks. By default, of all active changes."""
    return verify(select(changes, since), strict=strict)


def select(names: Sequence[str], since: str | None) -> list[Change]:
    """The named changes, and with `since` those whose files differ from that commit's, archived ones too."""
    project = find_project()
    found = [active_or_archived(name) for name in names]
    if since:
        found += _touched(project, since)
    elif not names:
        found = _active(project)
    return list({change.plan_file: change for change in found}.values())


def _active(project: Project) -> list[Change]:
    """Other tools keep their finished plans for good, so those count only if skillgen has applied them."""
    changes = [Change(str(plan)) for plan in project.all_plans()]
    return [change for change in changes if change.in_openspec or change.record_file.is_file()]


def _touched(project: Project, since: str) -> list[Change]:
    git = Git(project.root)
    commit = git("rev-parse", "--quiet", "--verify", "--end-of-options", f"{since}^{{commit}}", check=False)
    if not commit:
        raise SkillgenError(f"{since} is not a commit in this clone; fetch it, or name the changes")
    paths = [git.top / path for path in git.fields("diff", "--name-only", "--no-renames", "-z", commit, "--")]
    touched = {*paths, *(folder for path in paths for folder in path.parents)}
    active = [each for each in _active(project) if any(each.root / own in touched for own in each.layout.own)]
    archived = [plan for plan in sorted(project.changes.glob(f"archive/*/{PLAN}")) if plan in touched]
    return active + [Change(str(plan)) for plan in archived]


def verify(
    changes: Sequence[Change], *, strict: bool, watch: Callable[[CommandResult], None] = lambda result: None
) -> Verification:
    """`watch` is given each result as it comes."""
    problems = [Problem(change.name, text) for change in changes if strict for text in _problems(change)]
    results = []
    variables = environment(CI="true")
    with tempfile.TemporaryDirectory(prefix="skillgen-") as logs:
        for number, wanted in enumerate(_commands(changes)):
            results.append(_run(wanted, Path(logs, f"{number}.log"), variables, strict=strict))
            watch(results[-1])
    ok = not problems and all(each.is_advisory or not each.exit for each in results)
    return Verification(ok, [change.name for change in changes], results, problems)


def _problems(change: Change) -> Iterator[str]:
    state, plan = change.state, change.plan
    for reason in unfinished(state, plan, change.config, change.coverage(), change.documents_digest()):
        yield reason if change.is_archived else f"{reason}; run {change.again()}"
    if lists := change.open_elsewhere():
        yield f"tasks are open in {some(lists)}"
    if lines := open_checks(plan):
        yield f"checks are open under finished tasks, on line {some(lines)} of {change.layout.plan}"
    if ids := [id for id, task in plan.tasks.items() if basis(state, task) == "unverified"]:
        advice = "" if change.is_archived else f"; untick each, give it a `verify` command, and run {change.again()}"
        yield f"ticked, but neither checked nor reviewed: {some(ids)}{advice}"


def _commands(changes: Sequence[Change]) -> list[_Wanted]:
    """Each distinct command once: the tasks' own, and then the checks of each project."""
    wanted: dict[tuple[Path, str], _Wanted] = {}

    def want(command: str, root: Path, config: Config) -> _Wanted:
        return wanted.setdefault((root, command), _Wanted(command, root, config.caps.command_seconds))

    for change in changes:
        for each in ticked_verifies(change.state, change.plan):
            want(each.command, change.root, change.config).tasks += [f"{change.name}/{id}" for id in each.tasks]
    advisory = {(change.root, command) for change in changes for command in change.state.advisory}
    for project in dict.fromkeys([change.project for change in changes] or [find_project()]):
        config = config_at(project.home)
        for command in detect_checks(project.root) if config.checks is None else config.checks:
            check = want(command, project.root, config)
            check.is_check = True
            check.is_advisory = (project.root, command) in advisory and not check.tasks
    return list(wanted.values())


def _run(wanted: _Wanted, log: Path, variables: Mapping[str, str], *, strict: bool) -> CommandResult:
    started = time.monotonic()
    outcome = run_command(wanted.command, wanted.root, log, wanted.seconds, variables)
    return CommandResult(
        command=wanted.command,
        tasks=list(dict.fromkeys(wanted.tasks)),
        is_check=wanted.is_check,
        is_advisory=wanted.is_advisory and not strict,
        exit=outcome.code,
        timed_out=outcome.timed_out,
        seconds=round(time.monotonic() - started, 2),
        output="" if outcome.ok else _COLOUR.sub("", tail(log, _OUTPUT_KEPT)),
    )
