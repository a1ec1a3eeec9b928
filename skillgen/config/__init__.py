"""The project's settings, with their defaults."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from skillgen import hosts, vendored
from skillgen.errors import SkillgenError
from skillgen.project import CONFIG, find_project, read_text, shown
from skillgen.rules import MAX_PARALLEL, Tier
lazy from skillgen.config.cache import cached_settings
lazy from skillgen.manifest import packs_in, read_manifest

MAX_CONFIG_BYTES = 64 * 1024
# A run may ask for these to be set, and a teammate who has only the vendored helper cannot build.
_ROOM_KEYS = ("carry", "setup", "isolate")


class Tiers(NamedTuple):
    trivial: int = 3
    light: int = 6


class Caps(NamedTuple):
    attempts: int = 2
    blocked: int = 3
    rounds: int = 3
    command_seconds: int = 900
    job_seconds: int = 1800


class Commits(NamedTuple):
    wave: str | None = None  # When unset, the message depends on whether one task lands or several.
    other: str = "chore({change}): {what}"
    each: str = "wave"

    def about(self, what: str) -> str:
        """The message of a commit that is not a wave's."""
        return self.other.replace("{what}", what)


@dataclass(frozen=True)
class Config:
    """The keys of skillgen.yaml. `home` is the folder that it is in."""

    host: str = hosts.DEFAULT
    prefix: str = "skillgen"
    language: str | None = None
    checks: Sequence[str] | None = None
    max_parallel: int = MAX_PARALLEL
    confirm: str = "start"
    tiers: Tiers = field(default_factory=Tiers)
    caps: Caps = field(default_factory=Caps)
    commits: Commits = field(default_factory=Commits)
    test_files: Sequence[str] = (
        *("test", "tests", "**/test/*", "**/tests/*", "**/__tests__/*", "spec/*"),
        *("**/test_*", "*_test.*", "*.test.*", "*_spec.*", "*.spec.*", "**/conftest.py"),
    )
    rules: Sequence[str] = ()
    start: str | None = None
    carry: Sequence[str] = ()
    setup: str | None = None
    isolate: bool = True
    command: str | None = None
    roles: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    overrides: str | None = None
    home: Path = Path()

    def invocation(self, skill: str) -> str:
        """What the user types to start a skill."""
        return f"{hosts.host_named(self.host).setup().wording(self).invoke}{self.prefix}-{skill}"

    def tier(self, tasks: int) -> Tier:
        if tasks <= self.tiers.trivial:
            return "trivial"
        return "light" if tasks <= self.tiers.light else "full"


def load_config(folder: Path | str = ".") -> Config:
    """The settings of the project that holds `folder`; the defaults if it has no skillgen.yaml."""
    return config_at(find_project(Path(folder)).home)


def config_at(home: Path) -> Config:
    return make_config(read_settings(home), home)


def make_config(settings: Mapping[str, Any], home: Path) -> Config:
    values = dict(settings)
    for key, group in (("tiers", Tiers), ("caps", Caps), ("commits", Commits)):
        values[key] = group(**settings.get(key, {}))
    return Config(**values, home=home)


def config_source(home: Path) -> str:
    path = home / CONFIG
    if not path.exists():
        misnamed = path.with_suffix(".yml")
        if misnamed.exists():
            raise SkillgenError(f"{shown(misnamed)}:1: this would be ignored; rename it to {CONFIG}")
        return ""
    if path.stat().st_size > MAX_CONFIG_BYTES:
        raise SkillgenError(f"{shown(path)}:1: larger than {MAX_CONFIG_BYTES // 1024} KB; shorten it")
    return read_text(path)


def read_settings(home: Path) -> dict[str, Any]:
    """The keys that the user set. They come from the file that people read, and never from a pack's manifest."""
    source = config_source(home)
    settings = cached_settings(source, home / CONFIG) if source else {}
    own_pack = vendored.pack_folder()
    if own_pack and _is_pack_stale(settings, home, own_pack):
        raise SkillgenError(f"{shown(home / CONFIG)} has changed since a pack was built beside it; {vendored.REBUILD}")
    return settings


def _is_pack_stale(settings: Mapping[str, Any], home: Path, own_pack: Path) -> bool:
    """Whether neither the project's pack nor the one that holds the running helper was built from these settings."""
    wanted = _for_the_pack(settings)
    built_from = [_for_the_pack(read_manifest(pack).get("config", {})) for pack in packs_in(home)]
    if not wanted:
        return any(built_from)
    built_from.append(_for_the_pack(read_manifest(own_pack).get("config", {})))
    return wanted not in built_from


def _for_the_pack(settings: Mapping[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in settings.items() if key not in _ROOM_KEYS}
