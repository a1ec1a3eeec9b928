"""What `waves` and `lint` share: a PLAN argument, read with its project's settings."""

import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillgen.config import Config, make_config, read_settings
from skillgen.project import find_project, plan_path, read_plan, shown
from skillgen.rules import MAX_PLAN_BYTES


class Source(NamedTuple):
    path: Path | None
    name: str
    content: bytes
    config: Config
    depth: int


@cache
def _config(home: Path) -> Config:
    return make_config(read_settings(home), home)


def open_plan(argument: str) -> Source:
    path = None if argument == "-" else plan_path(argument)
    content = read_plan(path) if path else sys.stdin.buffer.read(MAX_PLAN_BYTES + 1)
    project = find_project(path.parent if path else None)
    return Source(path, shown(path) if path else "<stdin>", content, _config(project.home), project.depth)
