"""What `next` gives the main agent as `work`, `run` gives to an agent, who may change just the files that it names."""

from pathlib import Path

from skillgen.config import read_settings
from skillgen.drivers import landing
from skillgen.drivers.session import Session
from skillgen.engine import messages
from skillgen.engine.events import Job
from skillgen.engine.facts import Landed
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Chore, Land, some
from skillgen.engine.work import Edit
from skillgen.errors import SkillgenError
from skillgen.files import quoted
from skillgen.plan.paths import owns
from skillgen.plan.reader import parse_plan
from skillgen.repo.writing import write_files
from skillgen.runner.agent import Ending, Order
from skillgen.templating import Templates
lazy from skillgen.config.settings import parse_settings

ROLE = "editor"
_FURNISHING_KEYS = {"carry", "setup"}


def order_for(session: Session, now: Situation, chore: Chore, id: str) -> Order:
    head = session.store.commit(now.repository.tip, {**now.repository.documents, **now.repository.guarded})
    layout, guarded = now.layout, now.repository.guarded

    def is_taken(path: str) -> bool:
        is_document = path in guarded or path == layout.config or path.endswith(".md")
        return is_document and path != layout.record and owns(chore.paths, path)

    return Order(Job(id, ROLE, []), now.repository.branch, head, head, is_taken)


def brief(now: Situation, chore: Chore, id: str, root: Path) -> str:
    report = f"skillgen report {quoted(now.name)} {id}"
    values = {"job": id, "change": now.name, "what": chore.text, "paths": chore.paths, "report": report}
    return Templates(now.config, now.helper).render("briefs/editor.md.j2", root=root.as_posix(), **values)


def take(session: Session, ending: Ending) -> str:
    """Put the agent's edits where the main agent would have made them. It gives the reason if they are not taken."""
    if not ending.report or not ending.collected:
        return ending.lost
    if ending.report.outcome not in ("done", "pass"):
        return ending.report.summary
    edits = ending.collected.edits
    try:
        _require_sound(session, edits)
    except SkillgenError as error:
        return f"Its edit was not taken: {error}"
    return "" if not edits or _write(session, edits) else "You changed those files meanwhile."


def _require_sound(session: Session, edits: dict[str, Edit]) -> None:
    """What is written counts as the user's own word, so it may tick no box, and take away no check or question."""
    change, layout = session.change, session.change.layout
    if layout.plan in edits:
        content = session.store.read(layout.plan, edits[layout.plan].new)
        plan = parse_plan(content, path=layout.plan, depth=change.project.depth)
        done = {name for box in change.whole_plan.boxes if box.done for name in (box.id, box.title)}
        ticked = [box.id for box in plan.boxes if box.done and done.isdisjoint((box.id, box.title))]
        if ticked:
            raise SkillgenError(f"it ticks {some(ticked)}")
    if layout.config in edits:
        source = session.store.read(layout.config, edits[layout.config].new).decode("utf-8-sig", "replace")
        before, after = read_settings(change.project.home), parse_settings(source, layout.config)
        keys = [key for key in (before | after).keys() - _FURNISHING_KEYS if before.get(key) != after.get(key)]
        if keys:
            raise SkillgenError(f"it changes {some(sorted(keys))} in {layout.config}")


def _write(session: Session, edits: dict[str, Edit]) -> bool:
    """False if the user has changed those files meanwhile."""
    change = session.change
    session.forget()
    if any(session.repository.guarded.get(path, "") != edit.old for path, edit in edits.items()):
        return False
    if change.branch:
        message = messages.about(change.config, change.name, f"update {some(list(edits), 3)}")
        files = {path: edit.new for path, edit in edits.items()}
        has_landed = landing.land(session, Land(message, Landed("documents"), files))
        session.situation()  # It brings the branch's documents up to date.
        return has_landed
    write_files(session.store, edits)
    session.forget()
    return True
