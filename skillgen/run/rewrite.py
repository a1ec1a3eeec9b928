"""Rollback and archive both rewrite files and commit that: all of it, or none."""

from collections.abc import Mapping
from dataclasses import replace

from skillgen.run import effects, moves, transaction
from skillgen.run.change import Change
from skillgen.run.core.state import Event, event


def rewrite(change: Change, contents: Mapping[str, str], draft: transaction.Draft, what: str, committed: Event) -> None:
    """The disk changes first, so that hooks see what they judge. Without a commit, recovery changes it back."""
    checkout = change.checkout
    target = checkout.with_contents(checkout.tree, contents)
    paths = list(checkout.raw_diff(checkout.tree, target))
    record = draft.record(change)
    begun = event("began", what="rewrite", source=checkout.tree, target=target, paths=paths, record=record)
    try:
        moves.move(change, paths, target, "", [begun])
        draft = replace(draft, paths=sorted({*draft.paths, *contents}))
        transaction.commit(change, draft, change.config.commits.about(what), committed)
    finally:
        checkout.forget()
        effects.recover(change)
