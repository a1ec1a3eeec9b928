"""What the headless halves of all hosts share."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.hosts import host_named
from skillgen.hosts.host import Agent, Assignment, Host
from skillgen.rules import ROLES


class HostAgent(Agent):
    def __init__(self, host: Host) -> None:
        self.label = host.label
        self.host = host

    def prepare(self, checkout: Path) -> None:
        executable(self.host)

    def choice(self, assignment: Assignment) -> Mapping[str, str]:
        """The user's agent, category or model for the job's role, unless `roles` was written for another program."""
        config = assignment.config
        if host_named(config.host).program != self.host.program:
            return {}
        return config.roles.get(known_role(assignment), {})


def executable(host: Host) -> str:
    """The full path, since a room's PATH may differ, and Windows finds no .cmd file by its bare name."""
    path = shutil.which(host.program)
    if not path:
        raise SkillgenError(f"{host.program} is not on PATH; install it: npm install -g {host.package}")
    return str(Path(path).absolute())


def known_role(assignment: Assignment) -> str:
    return assignment.role if assignment.role in ROLES else "worker"


def folders_up(folder: Path) -> list[Path]:
    """A folder of a checkout and those above it, as far as the top, the outermost first."""
    folders = [folder, *folder.parents]
    tops = [index for index, each in enumerate(folders) if (each / ".git").exists()]
    return folders[tops[0] :: -1] if tops else [folder]
