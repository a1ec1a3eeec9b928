"""Carrying out the engine's effects. One that changes the user's side journals its intent first."""

from skillgen.drivers import capturing, checks, landing, losses, stashing
from skillgen.drivers.dispatching import dispatch
from skillgen.drivers.session import Session
from skillgen.engine import steps
from skillgen.engine.situation import Situation
from skillgen.files import draft_of
lazy from skillgen.repo.upgrade.unfinished import take_over


def perform(session: Session, now: Situation, effect: steps.Effect) -> None:
    match effect:
        case steps.Append(events):
            session.append(*events)
        case steps.Dispatch():
            dispatch(session, now, effect)
        case steps.Capture(units):
            capturing.from_disk(session, now, [now.state.units[id] for id in units])
        case steps.Rebase(unit, ground):
            capturing.rebase(session, now, now.state.units[unit], ground)
        case steps.LayOut(unit):
            capturing.lay_out(session, now.state.units[unit])
        case steps.Run():
            checks.run(session, effect)
        case steps.SetAside(unit, why):
            stashing.set_aside(session, now.state.units[unit], why)
        case steps.Revert():
            stashing.revert(session, effect)
        case steps.Land():
            landing.land(session, effect)


def recover(session: Session) -> None:
    """Finish, or take back, whatever a kill interrupted."""
    change = session.change
    if change.journal.old and not change.state.migrated:
        session.append(*take_over(change, session.store))
        session.forget()
    if change.state.moving:
        landing.conclude(session, change.state.moving)
    if change.state.stashing:
        stashing.finish(session, change.state.stashing)
    losses.make_good(session)
    with change.journal.lock():  # A note may be writing the plan.
        draft_of(change.plan_file).unlink(missing_ok=True)
        draft_of(change.record_file).unlink(missing_ok=True)
