"""Codex's skills and settings. It acts on nothing in a skill's text, and takes a role's model in the call."""

from pathlib import Path

from skillgen.config import Config
from skillgen.errors import SkillgenError
from skillgen.hosts.codex.settings import all_settings, config_folders, is_trusted, role_model, user_folder
from skillgen.hosts.jsonc import within
from skillgen.hosts.program import folders_up
from skillgen.hosts.setup import Check, Setup, Wording

_THREADS = "max_concurrent_threads_per_session"
_DEFAULT_THREADS = 3


class CodexSetup(Setup):
    signs = (".codex",)

    def wording(self, config: Config) -> Wording:
        return Wording(
            invoke="$",
            long_command="by itself, outside the sandbox if that stops it, and poll until it has exited",
            ask="in plain text, and end your turn",
            tool="spawn_agent",
            call='task_name="<id, in lower case>", fork_turns="none"',
            prompt="message",
            wait="call `wait_agent` until every one has finished",
            consult='with `spawn_agent` and `fork_turns="none"`',
            consultants={},
            side_by_side="Then call `wait_agent` until every one has answered.",
        )

    def skill_folders(self, home: Path) -> list[Path]:
        projects = [folder / name for folder in folders_up(home) for name in (".agents", ".codex")]
        return [folder / "skills" for folder in (user_folder(), Path.home() / ".agents", *projects)]

    def model(self, config: Config, role: str) -> str | None:
        model = role_model(config.home, config.roles.get(role, {}))
        return str(model or all_settings(config.home).get("model") or "the session's")

    def checks(self) -> list[Check]:
        return [Check("sandbox", "warn", self._sandbox), Check("agents", "warn", _threads)]

    def _sandbox(self, config: Config) -> str:
        if all_settings(config.home).get("sandbox_mode") == "danger-full-access":
            return "off"
        rules = [path for folder in config_folders(config.home) for path in folder.glob("rules/*.rules")]
        if any(b"skillgen" in path.read_bytes() for path in rules):
            return "a rule names the helper"
        trust = "" if is_trusted(config.home) else "; Codex reads that only once you have trusted the project"
        raise SkillgenError(f"Codex will ask before each call of the helper; {self.host.sandbox_advice}{trust}")


def _threads(config: Config) -> str:
    limit = within(all_settings(config.home), "agents").get(_THREADS, _DEFAULT_THREADS)
    if isinstance(limit, int) and limit < config.max_parallel:
        raise SkillgenError(
            f"Codex runs {limit} agents at once, and a wave may have {config.max_parallel}; "
            f"set `agents.{_THREADS} = {config.max_parallel}` in its config.toml"
        )
    return f"{limit} at once"
