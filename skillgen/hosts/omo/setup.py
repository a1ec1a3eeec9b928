"""What OMO adds to OpenCode's skills and settings."""

from pathlib import Path

from skillgen.config import Config
from skillgen.hosts.omo.routes import route
from skillgen.hosts.omo.settings import routed_model
from skillgen.hosts.opencode.settings import FILES, OMO_PACKAGE
from skillgen.hosts.opencode.setup import OpenCodeSetup
from skillgen.hosts.setup import Wording


class OmoSetup(OpenCodeSetup):
    with_omo = True

    def wording(self, config: Config) -> Wording:
        consultants = {
            "explore": "where and how this codebase does something",
            "librarian": "outside documentation and how libraries behave",
            "oracle": "a hard architectural trade-off, once you have the facts",
        }
        advice = "Pass `run_in_background=false` and `load_skills=[]`. If an agent is missing, use `general`."
        return super().wording(config)._replace(consultants=consultants, side_by_side=advice)

    def is_used_in(self, home: Path) -> bool:
        paths = [folder / name for folder in (home, home / ".opencode") for name in FILES]
        texts = [path.read_text("utf-8", "replace") for path in paths if path.is_file()]
        return (home / ".omo").is_dir() or any(map(OMO_PACKAGE.search, texts))

    def model(self, config: Config, role: str) -> str | None:
        return config.roles.get(role, {}).get("model") or routed_model(config.home, route(config, role))
