"""What a driver holds while it has a change to itself: the store, the rooms and the latest view of the repository."""

from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress

from skillgen.config import Config
from skillgen.config.detect import detect_checks
from skillgen.drivers.clearing import clear_up
from skillgen.engine.events import Opted
from skillgen.engine.facts import Event
from skillgen.engine.leftovers import optional_tasks
from skillgen.engine.situation import Situation
from skillgen.errors import SkillgenError
from skillgen.files import fingerprint, quoted, write_atomic
from skillgen.plan.edit import without_ticks
from skillgen.plan.model import Plan
from skillgen.project import shown
from skillgen.repo.change import Change
from skillgen.repo.repository import GitRepository
from skillgen.repo.store import Store
from skillgen.rooms.pool import Rooms
lazy from skillgen.engine.schedule import with_needs
lazy from skillgen.rooms.room import Room


class Session:
    """Make one under `Change.driving`, and close it."""

    def __init__(self, change: Change, only: Collection[str] = (), agent: str = "") -> None:
        self.change, self.only, self.agent = change, only, agent
        self.store = Store(change.git, change.home)
        self.store.sweep()
        self.events: list[Event] = []  # What has happened in this session, landings too.
        # Entered around each long wait. A driver with threads lets its others decide meanwhile.
        self.waiting: Callable[[], AbstractContextManager[None]] = nullcontext
        self._rooms: tuple[Config, Rooms] | None = None
        self._repository: GitRepository | None = None
        self._derived: tuple[GitRepository, Sequence[str], str, Collection[str] | None] | None = None
        self._room: tuple[Rooms, Room] | None = None
        self._held = ExitStack()

    def close(self) -> None:
        self._held.close()
        with suppress(SkillgenError, OSError):  # It must not hide the error that ended the session.
            clear_up(self.change, self.store)

    @property
    def rooms(self) -> Rooms:
        config = self.change.room_config
        if not self._rooms or self._rooms[0] != config:
            self._rooms = config, Rooms(self.change.git, config, self.store.folder)
        return self._rooms[1]

    @property
    def repository(self) -> GitRepository:
        if not self._repository:
            self._repository = GitRepository(self.change, self.store, self.rooms)
        return self._repository

    def forget(self) -> None:
        """The branch, the disk or the config may have changed."""
        self._repository = None
        self.change.journal.read_more()
        vars(self.change).pop("config", None)

    def look_again(self) -> None:
        """After a long wait, in which the user may have edited, committed or switched branches."""
        repository = self.repository
        repository.forget_disk()
        if self.change.git.position(self.change.branch) != (repository.tip, repository.branch):
            self.forget()

    def forget_checks(self) -> None:
        """Work has landed, so the checks that were kept for its sake are detected afresh."""
        self._derived = None

    def append(self, *events: Event) -> None:
        self.events += self.change.append(*events)

    @contextmanager
    def check_room(self) -> Iterator[Room]:
        """The room for checks and hooks, which is kept for the session. Other threads may decide while it is used."""
        if not self._room or self._room[0] is not self.rooms:
            self._held.close()
            self._room = self.rooms, self._held.enter_context(self.rooms.take("check"))
        room = self._room[1]
        with self.waiting():
            yield room

    def situation(self) -> Situation:
        self._opt_in()
        change, repository = self.change, self.repository
        plan = self._plan()
        if not self._derived or self._derived[0] is not repository:
            wanted = with_needs(plan, self.only) if self.only else None
            self._derived = repository, self._checks(), fingerprint(without_ticks(plan.source)), wanted
        _, checks, words, only = self._derived
        return Situation(
            name=change.name,
            change=change.argument,
            helper=change.helper,
            again=change.again(),
            config=change.config,
            state=change.state,
            plan=plan,
            layout=change.layout,
            repository=repository,
            checks=checks,
            words=words,
            only=only,
            agent=self.agent,
        )

    def _opt_in(self) -> None:
        """Naming an optional task after `--only` asks for it."""
        names = {name.casefold().rstrip(".") for name in self.only}
        named = [id for id in optional_tasks(self._plan()) if id.casefold() in names]
        if named:
            self.append(Opted(named))
            self.forget()

    def _checks(self) -> Sequence[str]:
        change = self.change
        if change.config.checks is not None:
            return change.config.checks
        # Work that has not landed may have taken away what a check was detected by.
        earlier = change.state.agreed_checks if change.state.units else []
        return list(dict.fromkeys([*earlier, *detect_checks(change.root)]))

    def _plan(self) -> Plan:
        try:
            return self.repository.plan
        except SkillgenError as error:
            change, agreed = self.change, self.change.state.agreed
            if agreed and change.layout.plan in agreed.files:
                copy = change.desk_file("plan-at-dispatch.md")
                write_atomic(copy, self.store.read(change.layout.plan, agreed.files[change.layout.plan]))
                error.args = (f"{error}\nIt was sound when the wave began. That version is in {quoted(shown(copy))}",)
            raise
