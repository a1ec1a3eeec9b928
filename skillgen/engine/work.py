"""Work, and the checkouts that it is tried in. Paths are relative to the project."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from skillgen.files import fingerprint

type Entry = str  # A file's mode and object id, as git lists them; empty where there is no file.


class Edit(NamedTuple):
    old: Entry
    new: Entry


class Work(NamedTuple):
    """What one unit changed. `patch` names it as its worker left it, and outlasts merges and formatters."""

    patch: str
    edits: dict[str, Edit]
    committed: dict[str, Edit]  # What was committed to its paths since its dispatch, and so is part of the tip.
    commits: list[str]  # The commits that did so, oldest first.
    weakened: list[str]  # Test files that it deletes or shrinks.

    @property
    def paths(self) -> list[str]:
        return sorted({*self.edits, *self.committed})

    @property
    def done(self) -> dict[str, Entry]:
        """What turns the tip into one with this work."""
        return {path: edit.new for path, edit in self.edits.items()}

    @property
    def written(self) -> dict[str, Entry]:
        """What each of its paths holds in the end."""
        return {path: edit.new for path, edit in (self.committed | self.edits).items()}

    @property
    def undone(self) -> dict[str, Entry]:
        """What turns the tip into one without it."""
        return {path: edit.old for path, edit in self.committed.items()}


NO_WORK = Work("", {}, {}, [], [])


class Check(NamedTuple):
    command: str
    is_hook: bool = False


PRE_COMMIT = Check("pre-commit", is_hook=True)


class Trial(NamedTuple):
    """A commit to run checks on: the tip, with these files and these boxes ticked."""

    tip: str
    files: Mapping[str, Entry]
    ticks: Sequence[str] = ()
    spoiled: bool = False  # Its sources are replaced by rubbish, to see whether the checks notice.
    in_checkout: bool = False  # The checks run on the user's disk, whatever is there.

    @property
    def key(self) -> str:
        """What results are remembered under. Ticks and the record are no reason to check again."""
        return fingerprint(self.tip, dict(self.files), self.spoiled, self.in_checkout)
