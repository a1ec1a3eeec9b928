"""OMO's settings."""

import re
from functools import reduce
from pathlib import Path

from skillgen.hosts.jsonc import Settings, merged, read_settings, within
from skillgen.hosts.opencode.settings import all_settings
from skillgen.hosts.program import folders_up

# Its two package names, alone, with a version, or as a folder. `oh-my-opencode-slim` is another plugin.
_PLUGIN = re.compile(r"(?<![\w-])oh-my-open(?:agent|code)(?![\w-])")


def is_loaded(folder: Path) -> bool:
    return bool(_PLUGIN.search(str(all_settings(folder).get("plugin"))))


def routed_model(folder: Path, route: tuple[str, str]) -> str | None:
    """The model that the user gave this category or agent. None leaves it to OMO's defaults."""
    argument, name = route
    table = "categories" if argument == "category" else "agents"
    model = within(_settings(folder), table, name).get("model")
    return model if isinstance(model, str) else None


def _settings(folder: Path) -> Settings:
    paths = [base / ".omo" / name for base in (Path.home(), *folders_up(folder)) for name in ("omo.json", "omo.jsonc")]
    settings = reduce(merged, map(read_settings, paths))
    return merged(settings, within(settings, "[opencode]"))
