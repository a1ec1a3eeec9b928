"""Codex's settings."""

import json
import os
import tomllib
from collections.abc import Mapping
from functools import reduce
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.hosts.jsonc import Settings, merged, within
from skillgen.hosts.program import folders_up
from skillgen.project import read_text, shown


def user_folder() -> Path:
    return Path(os.environ.get("CODEX_HOME") or Path.home() / ".codex")


def read_toml(path: Path) -> Settings:
    if not path.is_file():
        return {}
    try:
        return tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise SkillgenError(f"{shown(path)} is not valid TOML ({error}); correct it") from None


def is_trusted(folder: Path) -> bool:
    """Codex reads a project's settings, rules and agents only if the user has said so."""
    settings = read_toml(user_folder() / "config.toml")
    return any(within(settings, "projects", str(each)).get("trust_level") == "trusted" for each in folders_up(folder))


def config_folders(folder: Path) -> list[Path]:
    """The weakest first."""
    projects = [each / ".codex" for each in folders_up(folder)]
    return [user_folder(), *projects] if is_trusted(folder) else [user_folder()]


def all_settings(folder: Path) -> Settings:
    return reduce(merged, [read_toml(each / "config.toml") for each in config_folders(folder)])


def role_model(folder: Path, choice: Mapping[str, str]) -> str | None:
    """The model that the user gave a role, by its name or by an agent's."""
    model = choice.get("model")
    if "agent" in choice:
        for each in config_folders(folder):
            model = read_toml(each / "agents" / f"{choice['agent']}.toml").get("model", model)
    return model


def toml(value: object) -> str:
    """A table, a list, text or a truth value, on one line."""
    if isinstance(value, dict):
        return "{" + ",".join(f"{toml(key)}={toml(inner)}" for key, inner in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False)
