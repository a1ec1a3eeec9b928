"""The project that rooms are made from."""

import re
import threading
from pathlib import Path

from skillgen.config import Config
from skillgen.repo.git import Git
from skillgen.rooms.plumbing import call_git
from skillgen.rooms.source import Source
lazy from skillgen.rooms.belongings import Belongings, survey


class Origin:
    """Reads the user's repository once for all rooms, and again after `forget`."""

    def __init__(self, git: Git, config: Config, store: Path) -> None:
        self.top = git.top.resolve()
        self.name = self.top.name or "project"  # Tools such as Docker Compose name things after the folder.
        self.project = Path(git.prefix)
        self.config = config
        self.additions = store.parent / "added-by-work"
        self._store = store
        self._reading = threading.RLock()
        self._source: Source | None = None
        self._belongings: Belongings | None = None

    def forget(self) -> None:
        with self._reading:
            self._source = None
            self._belongings = None

    def source(self) -> Source:
        with self._reading:
            if self._source is None:
                self._source = Source(self.top, [self._store])
            return self._source

    def belongings(self) -> Belongings:
        with self._reading:
            if self._belongings is None:
                self._belongings = survey(self.source(), self.top / self.project, self.config.carry)
            return self._belongings

    def resolve(self, revision: str) -> str:
        if re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", revision):
            return revision
        return call_git(self.top, ["rev-parse", "--verify", "--end-of-options", f"{revision}^{{commit}}"])
