import sys
from contextlib import ExitStack

import pytest

from skillgen.config import Config
from skillgen.repo.git import Git
from skillgen.repo.shell import tail
from skillgen.rooms.pool import Rooms


class Visit:
    """A room of a repository, with its log."""

    def __init__(self, rooms, room, repo, log):
        self.rooms, self.room, self.repo, self.log = rooms, room, repo, log

    def enter(self, commit="HEAD", **options):
        self.rooms.forget()
        self.room.enter(self.repo.git("rev-parse", commit), "main", self.log, **options)
        return self

    def passes(self, command):
        return self.room.check(command, self.log).ok

    def output(self, command):
        self.log.unlink(missing_ok=True)
        assert self.passes(command), tail(self.log)
        return tail(self.log)


@pytest.fixture
def rooms_of(tmp_path):
    def make(repo, **settings):
        store = tmp_path / "store" / "objects"
        store.mkdir(parents=True, exist_ok=True)
        return Rooms(Git(repo.path), Config(**settings), store)

    return make


@pytest.fixture
def visit(rooms_of, tmp_path, monkeypatch):
    """Takes a room of a repository and enters its HEAD."""
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    with ExitStack() as held:

        def enter(repo, kind="check", **settings):
            rooms = rooms_of(repo, **settings)
            return Visit(rooms, held.enter_context(rooms.take(kind)), repo, tmp_path / "log").enter()

        yield enter


@pytest.fixture
def draft():
    """Makes a commit on top of HEAD that is on no branch, as work that has not landed is."""

    def make(repo, files):
        repo.commit(files)
        commit = repo.git("rev-parse", "HEAD")
        repo.git("reset", "-q", "--hard", "HEAD~")
        return commit

    return make


@pytest.fixture
def make_venv():
    """Makes a venv with no packages, and returns its folder of packages."""

    def make(repo, folder=".venv", python=sys.executable):
        repo.sh(f"'{python}' -m venv --without-pip '{folder}'")
        return next((repo.path / folder).glob("lib/*/site-packages"))

    return make
