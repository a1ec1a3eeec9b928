"""OMO's settings."""

from functools import reduce
from pathlib import Path

from skillgen.hosts.jsonc import Settings, merged, read_settings, within
from skillgen.hosts.program import folders_up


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
