"""What `waves` and `lint` share: a PLAN argument, read with its project's settings."""

import sys
from functools import cache
from pathlib import Path
from typing import NamedTuple

from skillgen.config import Config, config_at
from skillgen.project import find_project, plan_path, read_plan, shown
from skillgen.rules import MAX_PLAN_BYTES


class Source(NamedTuple):
    path: Path | None
    name: str
    content: bytes
    config: Config
    depth: int


_config = cache(config_at)


def open_plan(argument: str) -> Source:
    path = None if argument == "-" else plan_path(argument)
    content = read_plan(path) if path else sys.stdin.buffer.read(MAX_PLAN_BYTES + 1)
    project = find_project(path.parent if path else None)
    return Source(path, shown(path) if path else "<stdin>", content, _config(project.home), project.depth)
