"""What a Python project's manifests ask to have installed."""

import configparser
import re
import tomllib
from collections.abc import Mapping
from contextlib import suppress


def requirements(manifests: Mapping[str, str]) -> set[str]:
    """`manifests` has the text of each file, by its name. One that cannot be read asks for nothing."""
    found: set[str] = set()
    for name, text in manifests.items():
        with suppress(tomllib.TOMLDecodeError, configparser.Error, AttributeError, TypeError):
            if name.endswith(".txt"):
                found.update(_from_lines(text))
            elif name == "pyproject.toml":
                found.update(_from_pyproject(text))
            elif name == "setup.cfg":
                found.update(_from_setup_cfg(text))
    return found


def _from_lines(text: str) -> list[str]:
    lines = [re.split(r"\s(?:#|--hash)", line)[0].strip(" \t\\\ufeff") for line in text.splitlines()]
    return [line for line in lines if line[:1].isalnum()]


def _from_pyproject(text: str) -> list[str]:
    tables = tomllib.loads(text.removeprefix("\ufeff"))
    project = tables.get("project", {})
    groups = [
        project.get("dependencies", []),
        *project.get("optional-dependencies", {}).values(),
        *tables.get("dependency-groups", {}).values(),
    ]
    listed = [entry for group in groups for entry in group if isinstance(entry, str)]
    itself = _package(project.get("name", ""))  # An extra may name the project's other extras.
    return [entry for entry in listed if entry[:1].isalnum() and _package(entry) != itself]


def _from_setup_cfg(text: str) -> list[str]:
    parser = configparser.ConfigParser(interpolation=None)
    parser.read_string(text)
    groups = [parser.get("options", "install_requires", fallback="")]
    if parser.has_section("options.extras_require"):
        groups += parser["options.extras_require"].values()
    return [line for line in _from_lines("\n".join(groups)) if not line.startswith("file:")]


def _package(requirement: str) -> str:
    name = re.split(r"[^\w.-]", requirement)[0]
    return re.sub(r"[_.-]+", "-", name).lower()
