"""What `next` gives the main agent as `work`, `run` gives to an agent, who may change just the files that it names."""

from skillgen.drivers import landing
from skillgen.drivers.session import Session
from skillgen.engine import messages
from skillgen.engine.events import Job
from skillgen.engine.facts import Landed
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Chore, Land, some
from skillgen.engine.work import Edit
from skillgen.files import quoted
from skillgen.plan.paths import owns
from skillgen.repo.writing import write_files
from skillgen.runner.agent import Order
from skillgen.templating import Templates

ROLE = "editor"


def order_for(session: Session, now: Situation, chore: Chore, id: str) -> Order:
    head = session.store.commit(now.repository.tip, {**now.repository.documents, **now.repository.guarded})
    layout, guarded = now.layout, now.repository.guarded

    def is_taken(path: str) -> bool:
        is_document = path in guarded or path == layout.config or path.endswith(".md")
        return is_document and path != layout.record and owns(chore.paths, path)

    return Order(Job(id, ROLE, []), now.repository.branch, head, head, is_taken)


def brief(now: Situation, chore: Chore, id: str, root: str) -> str:
    report = f"skillgen report {quoted(now.name)} {id}"
    values = {"job": id, "change": now.name, "root": root, "what": chore.text, "paths": chore.paths, "report": report}
    return Templates(now.config, now.helper).render("briefs/editor.md.j2", **values)


def take(session: Session, edits: dict[str, Edit]) -> bool:
    """Put the edits where the main agent would have made them. False if the user has changed those files meanwhile."""
    change = session.change
    if not edits:
        return True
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
