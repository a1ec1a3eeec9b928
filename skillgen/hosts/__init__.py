"""The agent programs that skillgen serves. All that is known about one is in its module, behind `Host`."""

import stat
from pathlib import Path
lazy from importlib import import_module

from skillgen.errors import SkillgenError
lazy from skillgen.hosts.host import Host

DEFAULT = "omo"
NAMES = ("omo", "opencode", "claude", "codex")

# The folders in which some host finds a project's skills. The default host's comes first.
PACKS = (".opencode/skills", ".claude/skills", ".agents/skills")

# Where a host's own planner keeps the plan named {}.
PLANS: tuple[str, ...] = (".omo/plans/{}.md",)

# Patterns for `plan.paths.owns`: untracked files that a host writes into a project, and that are nobody's changes.
LEFTOVERS: tuple[str, ...] = (
    "**/.omo/**",
    "**/.sisyphus/**",
    "**/.opencode/.gitignore",
    "**/.opencode/package.json",
    "**/.opencode/package-lock.json",
    "**/.opencode/bun.lock",
    "**/.opencode/node_modules/**",
    "**/.claude/settings.local.json",
    "**/.claude/scheduled_tasks.lock",
    "**/.claude/worktrees/**",
)

# Likewise, the hosts' config and packs. They are a job's work only if its task names them.
HOST_FILES: tuple[str, ...] = (
    "**/opencode.json",
    "**/opencode.jsonc",
    "**/.opencode/**",
    "**/.omo/**",
    "**/.claude/**",
    "**/.mcp.json",
    "**/.codex/**",
    "**/.agents/**",
)


def host_named(name: str) -> Host:
    if name not in NAMES:
        raise SkillgenError(f"no host is named {name}; use one of {', '.join(NAMES)}")
    host: Host = import_module(f"{__name__}.{name}").HOST
    return host


def is_placeholder(path: Path) -> bool:
    """Whether an untracked path is, or was a moment ago, a stand-in for a file that a sandbox protects.

    Claude Code keeps one for .bashrc and the like while a command runs: a device inside, an empty file outside.
    """
    if not path.name.startswith(".") and path.parent.name != ".claude":
        return False
    try:
        status = path.lstat()
    except FileNotFoundError:
        return True
    return stat.S_ISCHR(status.st_mode) or (status.st_mode, status.st_size) == (stat.S_IFREG | 0o444, 0)
