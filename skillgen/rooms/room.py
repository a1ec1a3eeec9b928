"""One room: entering a commit, and running checks, hooks and git there."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.repo.shell import Exit
from skillgen.rooms.checkout import Position, check_out, ignore, remove_untracked
from skillgen.rooms.disk import make_folder, remove
from skillgen.rooms.installs import SetupFailed, Site
from skillgen.rooms.node import furnish_node, installed_files
from skillgen.rooms.origin import Origin
from skillgen.rooms.plumbing import GitFailed, call_git, in_room
from skillgen.rooms.python import furnish_python
from skillgen.rooms.space import explained, run_in_room
from skillgen.rooms.variables import room_variables
from skillgen.rooms.watch import Watch

__all__ = ["Room", "SetupFailed"]


class Room:
    """Get one from `Rooms.take`. One thread uses it at a time."""

    def __init__(self, origin: Origin, folder: Path, slot: int) -> None:
        self.top = folder / origin.name
        self.root = self.top / origin.project
        self.git_dir = self.top / ".git"
        self.slot = slot
        self._origin = origin
        self._seconds = origin.config.caps.command_seconds
        self._position: Position | None = None
        self._variables = room_variables(origin.top, self.top, slot)
        self._watch = Watch(self.top)

    def enter(self, commit: str, branch: str, log: Path, *, head: str | None = None) -> None:
        """Make the files and the index those of `commit`, with `branch` checked out at `head` or at that commit.

        Raises SetupFailed if an install or `setup` fails. The files are in place even then.
        """
        resolve = self._origin.resolve
        self._position = Position(resolve(commit), resolve(head or commit), branch.removeprefix("refs/heads/"))
        self._prepare(self._position, log)

    def check(self, command: str, log: Path, *, past_setup: bool = False) -> Exit:
        """Run a command in the project's folder, on the files as `enter` left them.

        With `past_setup`, it runs even if an install or `setup` fails.
        """
        assert self._position, "enter a commit first"
        if not self._watch.is_pristine():
            try:
                self._prepare(self._position, log)
            except SetupFailed as failure:
                if not past_setup:
                    return failure.exit
        self._watch.note_use()
        outcome = run_in_room(command, self.root, log, self._seconds, self._variables | {"CI": "true"})
        if not outcome.ok and not self.top.parent.exists():  # That failure says nothing about the commit.
            raise SkillgenError(f"{self.top.parent} was deleted while it was in use; run this again")
        return outcome

    def hook(
        self,
        name: str,
        args: Sequence[str],
        log: Path,
        extra_env: Mapping[str, str] | None = None,
        *,
        linger: bool = False,
    ) -> Exit:
        """Run one of the user's hooks, if they have it, on the files as they are."""
        self._watch.note_use()
        # --git-dir would reach the hook as GIT_DIR, and mislead git in any other folder. The ceiling guards instead.
        command = ["git", "hook", "run", "--ignore-missing", name, "--", *args]
        variables = self._variables | dict(extra_env or {})
        return run_in_room(command, self.top, log, self._seconds, variables, linger=linger)

    def environment(self) -> dict[str, str]:
        """For agents and hooks."""
        self._watch.note_use()
        return dict(self._variables)

    def git(self, *args: str, input: bytes | None = None, env: Mapping[str, str] | None = None) -> str:
        """Runs at the top of the work tree, and fires no hook. `env` adds to the user's variables."""
        self._watch.note_use()
        return call_git(self.top, [*in_room(self.top), *args], input=input, env=env)

    def close(self) -> None:
        self._watch.close()

    def _prepare(self, position: Position, log: Path) -> None:
        self._watch.stop()
        with explained():
            try:
                self._clean(position)
            except GitFailed, OSError:
                self._rebuild(position)
            if self._install(log):
                self._clean(position)  # What an install builds in the tree would be there for one check only.
            self._run_setup(log)
            self._watch.start()

    def _clean(self, position: Position) -> None:
        belongings = self._origin.belongings()
        make_folder(self.top.parent)
        check_out(self.top, self._origin.source(), position)
        yarns = installed_files(self.top, belongings.node_folders)
        self._watch.unwatched = remove_untracked(self.top, belongings.current_copies(self.top) | yarns)
        ignore(self.top, [*belongings.carried, *belongings.venvs])
        belongings.carry_to(self.top)
        self.root.mkdir(parents=True, exist_ok=True)

    def _rebuild(self, position: Position) -> None:
        self._origin.forget()  # What was read of the user's repository may be out of date.
        remove(self.top.parent)
        self._clean(position)

    def _install(self, log: Path) -> bool:
        origin = self._origin
        self._variables = room_variables(origin.top, self.top, self.slot)
        site = Site(
            self.top, origin.project, origin.belongings(), origin.additions, self._variables, log, self._seconds
        )
        furnish_python(site)
        furnish_node(site)
        site.remove_unwanted()
        return site.installed

    def _run_setup(self, log: Path) -> None:
        setup = self._origin.config.setup
        if not setup:
            return
        outcome = run_in_room(setup, self.root, log, self._seconds, self._variables | {"CI": "true"})
        if not outcome.ok:
            raise SetupFailed(setup, outcome, log)
