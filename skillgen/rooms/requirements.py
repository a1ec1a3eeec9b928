"""What a Python project's manifests ask to have installed. One that cannot be read asks for nothing."""

import configparser
import re
import tomllib
from collections.abc import Collection, Mapping
from typing import Any

type Manifests = Mapping[str, str]  # The text of each file, by its name.

_INDEX_OPTION = re.compile(r"(?m)^(?:(-i|-f|--index-url|--extra-index-url|--find-links)[ =]+(\S+)|(--no-index))")
_PROJECT_KEYS = ("name", "version", "scripts", "gui-scripts", "entry-points")
_BACKENDS = ("setuptools", "flit", "poetry", "maturin")


def requirements(manifests: Manifests) -> set[str]:
    found = {*_from_pyproject(_pyproject(manifests)), *_from_setup_cfg(manifests.get("setup.cfg", ""))}
    for text in _requirement_files(manifests):
        found.update(_from_lines(text))
    return found


def index_options(manifests: Manifests) -> list[str]:
    """Without them, a private package's name would be looked up on PyPI, where anyone may own it."""
    matches = [match for text in _requirement_files(manifests) for match in _INDEX_OPTION.findall(text)]
    return [word for match in dict.fromkeys(matches) for word in match if word]


def packaging(manifests: Manifests) -> set[str]:
    """What decides how the project itself is installed, so not a linter's settings."""
    tables = _pyproject(manifests)
    parts = [_at(tables, "project", key) for key in _PROJECT_KEYS]
    parts += [_at(tables, "tool", backend) for backend in _BACKENDS]
    parts += [_at(tables, "tool", "hatch", "build"), _at(tables, "build-system")]
    return {repr([parts, manifests.get("setup.py"), manifests.get("setup.cfg")])}


def groups_with(wanted: Collection[str], manifests: Manifests, *table: str) -> list[str]:
    """The names in a table of pyproject.toml, such as that of the extras, that list one of `wanted`."""
    groups = _groups(_pyproject(manifests), *table)
    return [name for name, entries in groups.items() if any(entry in wanted for entry in entries)]


def _requirement_files(manifests: Manifests) -> list[str]:
    return [text for name, text in manifests.items() if name.endswith(".txt")]


def _pyproject(manifests: Manifests) -> dict[str, Any]:
    try:
        return tomllib.loads(manifests.get("pyproject.toml", ""))
    except tomllib.TOMLDecodeError:
        return {}


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _texts(entries: object) -> list[str]:
    return [entry for entry in entries if isinstance(entry, str)] if isinstance(entries, list) else []


def _groups(tables: dict[str, Any], *keys: str) -> dict[str, list[str]]:
    table = _at(tables, *keys)
    return {name: _texts(entries) for name, entries in table.items()} if isinstance(table, dict) else {}


def _from_lines(text: str) -> list[str]:
    lines = [re.split(r"\s(?:#|--hash)", line)[0].strip(" \t\\") for line in text.splitlines()]
    return [line for line in lines if line[:1].isalnum()]


def _from_pyproject(tables: dict[str, Any]) -> list[str]:
    groups = [
        _texts(_at(tables, "project", "dependencies")),
        *_groups(tables, "project", "optional-dependencies").values(),
        *_groups(tables, "dependency-groups").values(),
    ]
    itself = _package(str(_at(tables, "project", "name")))  # An extra may name the project's other extras.
    return [entry for group in groups for entry in group if entry[:1].isalnum() and _package(entry) != itself]


def _from_setup_cfg(text: str) -> list[str]:
    parser = configparser.ConfigParser(interpolation=None)
    try:
        parser.read_string(text)
    except configparser.Error:
        return []
    groups = [parser.get("options", "install_requires", fallback="")]
    if parser.has_section("options.extras_require"):
        groups += parser["options.extras_require"].values()
    return [line for line in _from_lines("\n".join(groups)) if not line.startswith("file:")]


def _package(requirement: str) -> str:
    name = re.split(r"[^\w.-]", requirement)[0]
    return re.sub(r"[_.-]+", "-", name).lower()
