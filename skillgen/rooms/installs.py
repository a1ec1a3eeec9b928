"""What the installers of a room's Python and Node packages share."""

import codecs
import hashlib
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from skillgen.errors import SkillgenError
from skillgen.repo.shell import Exit, as_text, tail
from skillgen.rooms.belongings import Belongings
from skillgen.rooms.disk import lies_in, remove
from skillgen.rooms.plumbing import call_git
from skillgen.rooms.space import run_in_room


class SetupFailed(SkillgenError):
    """An install, or the config's `setup`, failed in a room. Its output is in the log."""

    def __init__(self, command: str, exit: Exit, log: Path) -> None:
        how = "ran out of time" if exit.timed_out else f"exited with {exit.code}"
        super().__init__(f"{tail(log, 1500)}\n`{command}` {how} in a room; put that right and run this again".lstrip())
        self.command = command
        self.exit = exit


def fingerprint(facts: object) -> str:
    return hashlib.sha256(json.dumps(facts).encode()).hexdigest()[:24]


@dataclass
class Site:
    """One furnishing of one room."""

    top: Path
    project: Path  # The project's folder, relative to either work tree.
    belongings: Belongings
    additions: Path  # Outlives the rooms: see `added_by_work`.
    variables: dict[str, str]
    log: Path
    seconds: int
    installed: bool = False
    _wanted: set[Path] = field(default_factory=set)

    @property
    def checkout(self) -> Path:
        return self.belongings.top

    def install(
        self, command: str | Sequence[str], folder: Path, more: Mapping[str, str] | None = None, advice: str = ""
    ) -> None:
        """`advice` ends the log after a failure: npm buries the cause under its usage."""
        self.installed = True
        variables = self.variables | {"CI": "true", "HUSKY": "0"} | dict(more or {})
        outcome = run_in_room(command, folder, self.log, self.seconds, variables)
        if not outcome.ok:
            with self.log.open("a", encoding="utf-8") as log:
                print(advice, file=log)
            raise SetupFailed(as_text(command), outcome, self.log)

    def users_text(self, path: Path) -> str:
        """A file of the room as the user's HEAD has it; empty if it has none."""
        name = path.relative_to(self.top).as_posix()
        return _decoded(os.fsencode(call_git(self.checkout, ["cat-file", "blob", f"HEAD:{name}"], check=False)))

    def added_by_work(self, in_room: Iterable[str], at_head: Iterable[str]) -> list[str]:
        """Which facts of the room's manifests the user's environment cannot be expected to meet.

        Those are the ones that their HEAD lacks, or lacked when a room first saw them: work that lands installs
        nothing in the checkout.
        """
        facts = set(in_room)
        for fact in facts.difference(at_head):
            self.additions.mkdir(parents=True, exist_ok=True)
            (self.additions / fingerprint(fact)).touch()
        return sorted(fact for fact in facts if (self.additions / fingerprint(fact)).exists())

    def recall(self, target: Path) -> dict[str, Any]:
        """What `remember` noted of the folder `target`. Asking also says that this commit needs that folder."""
        self._wanted.add(self._stamp(target))
        return _read(self._stamp(target))

    def remember(self, target: Path, **facts: object) -> None:
        stamp = self._stamp(target)
        stamp.parent.mkdir(exist_ok=True)
        stamp.write_text(json.dumps({"target": str(target), **facts}))

    def remove_unwanted(self) -> None:
        """Remove what was installed for another commit only."""
        for stamp in set(self.top.parent.glob(".installed/*")) - self._wanted:
            target = _read(stamp).get("target")
            if target and lies_in(Path(target), self.top.parent):
                remove(Path(target))
            stamp.unlink()

    def _stamp(self, target: Path) -> Path:
        return self.top.parent / ".installed" / fingerprint(str(target))


def _read(stamp: Path) -> dict[str, Any]:
    try:
        return dict(json.loads(stamp.read_bytes()))
    except FileNotFoundError, ValueError, TypeError:
        return {}


def text_of(path: Path) -> str:
    return _decoded(path.read_bytes())


def _decoded(content: bytes) -> str:
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))  # As `pip freeze >` in PowerShell.
    text = content.decode("utf-16" if is_wide else "utf-8-sig", "replace")
    return text.replace("\r\n", "\n").replace("\0", "").rstrip()
