"""Spec-driven skills for coding agents, and the helper that checks and commits their work."""

lazy from skillgen.config import Config, load_config
lazy from skillgen.drivers.abandon import abandon_change
lazy from skillgen.errors import SkillgenError
lazy from skillgen.pack.build import build_pack
lazy from skillgen.pack.render import render_pack
lazy from skillgen.plan.fix import fix_plan
lazy from skillgen.plan.lint import lint_plan
lazy from skillgen.plan.model import Box, Finding, Plan
lazy from skillgen.plan.reader import parse_plan
lazy from skillgen.plan.waves import Schedule, compute_waves
lazy from skillgen.reports.cost import Cost, Figures, change_cost
lazy from skillgen.reports.summary import Summary, summarize_change
lazy from skillgen.reports.verify import Verification, verify_changes
lazy from skillgen.runner.api import run_change
lazy from skillgen.runner.progress import JobProgress, Progress

__version__ = "0.2.0"

__all__ = [
    "Box",
    "Config",
    "Cost",
    "Figures",
    "Finding",
    "JobProgress",
    "Plan",
    "Progress",
    "Schedule",
    "SkillgenError",
    "Summary",
    "Verification",
    "abandon_change",
    "build_pack",
    "change_cost",
    "compute_waves",
    "fix_plan",
    "lint_plan",
    "load_config",
    "parse_plan",
    "render_pack",
    "run_change",
    "summarize_change",
    "verify_changes",
]
