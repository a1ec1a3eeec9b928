"""Gathering what the core decides from."""

from skillgen.config.detect import detect_checks
from skillgen.files import digest
from skillgen.plan.edit import without_ticks
from skillgen.run.change import Change
from skillgen.run.core.steps import Situation
from skillgen.run.journal import read_record


def documents_digest(change: Change, *names: str) -> str:
    """Of the change's Markdown, or the named files and folders of it, apart from ticks and line ends."""
    files = sorted(change.folder.rglob("*.md")) if change.in_openspec else [change.plan_file]
    named = {path.relative_to(change.folder): path for path in files}
    return digest(
        *(
            (name.as_posix(), without_ticks(path.read_text("utf-8", "replace")))
            for name, path in named.items()
            if path.is_file() and (not names or name.parts[0] in names)
        )
    )


def _reset_away(change: Change) -> list[str]:
    checkout = change.checkout
    if not change.state.waves or change.plan_path not in checkout.diff(checkout.head, checkout.tree):
        return []
    plan, then = change.plan, change.plan_at(checkout.head)
    ticks = set(plan.ticked).difference(then.ticked if then else ())
    commits = {id: commit["id"] for id in plan.tasks if id in ticks and (commit := change.state.task(id).commit)}
    gone = {each for each in set(commits.values()) if not checkout.commit_of(each)}
    return [id for id, commit in commits.items() if commit in gone]


def situation(change: Change) -> Situation:
    plan, config = change.plan, change.config
    return Situation(
        change=change.argument,
        helper=change.helper,
        config=config,
        state=change.state,
        plan=plan,
        checkout=change.checkout,
        checks=detect_checks(change.root) if config.checks is None else config.checks,
        words=digest(without_ticks(plan.source)),
        reset_away=lambda: _reset_away(change),
        documents=lambda: documents_digest(change),
        plan_path=change.plan_path,
        record_path=change.record_path,
        own=change.own,
        config_path=change.config_path,
        unrecorded=lambda: len({each["id"] for each in read_record(change.record_file)}) < len(change.state.shared),
    )
