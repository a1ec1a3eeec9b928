"""Spec-driven skills for OpenCode and oh-my-openagent, and the helper that they call."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from skillgen.config import Config, load_config
    from skillgen.errors import SkillgenError
    from skillgen.pack.build import build_pack
    from skillgen.pack.render import render_pack
    from skillgen.plan.fix import fix_plan
    from skillgen.plan.lint import lint_plan
    from skillgen.plan.model import Box, Finding, Plan
    from skillgen.plan.reader import parse_plan
    from skillgen.plan.waves import Schedule, compute_waves

__version__ = "0.2.0"

__all__ = [
    "Box",
    "Config",
    "Finding",
    "Plan",
    "Schedule",
    "SkillgenError",
    "build_pack",
    "compute_waves",
    "fix_plan",
    "lint_plan",
    "load_config",
    "parse_plan",
    "render_pack",
]

_HOMES = {
    "config": "Config load_config",
    "errors": "SkillgenError",
    "pack.build": "build_pack",
    "pack.render": "render_pack",
    "plan.fix": "fix_plan",
    "plan.lint": "lint_plan",
    "plan.model": "Box Finding Plan",
    "plan.reader": "parse_plan",
    "plan.waves": "Schedule compute_waves",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        # Every command imports this module, so each name is loaded only when it is first used.
        for module, names in _HOMES.items():
            if name in names.split():
                return getattr(import_module(f"skillgen.{module}"), name)
        raise AttributeError(f"module 'skillgen' has no attribute {name!r}")
