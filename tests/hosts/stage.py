"""Each real host in front of the scripted model, with a scratch home, a made-up key and nothing inherited."""

import json
import os
import platform
import socket
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from hosts.model import CACHED, FRESH, OUTPUT, Model

KEY = "sk-made-up-0123456789abcdef"
SYSTEM = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"


def save(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(content if isinstance(content, str) else json.dumps(content))


class Stage:
    other_model: str  # One that is not the host's default.
    price: float  # Of one reply from that model, in dollars.

    def __init__(self, project, scratch):
        assert not [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))]
        self.project, self.home, self.model = project, scratch / "home", Model()
        self.modules = Path(os.environ["HOST_TOOLS"]).resolve() / "node_modules"
        save(self.home / ".gitconfig", "[user]\nname = Test\nemail = test@example.com\n")
        self.temporary = TemporaryDirectory()  # Claude Code puts sockets there, so its path must be short.
        programs = [*self.programs(), Path(sys.executable).parent, os.environ["PATH"]]
        self.environment = {
            "PATH": os.pathsep.join(map(str, programs)),
            "HOME": str(self.home),
            "TMPDIR": self.temporary.name,
            "SHELL": "/bin/bash",
            "DO_NOT_TRACK": "1",
            "OPENSPEC_TELEMETRY": "0",
            **self.furnish(),
        }

    def start(self, *argv, stdin=""):
        environment = {**self.environment, "PWD": str(self.project)}
        done = subprocess.run(
            argv, cwd=self.project, env=environment, input=stdin, capture_output=True, text=True, timeout=600
        )
        assert not self.model.failures, self.model.failures[0]
        assert done.returncode == 0, done.stdout[-2000:] + done.stderr[-2000:]
        return done.stdout


class OpenCode(Stage):
    name, other_model = "opencode", "script/two"
    price = (FRESH * 3 + OUTPUT * 15 + CACHED * 0.3) / 1e6

    def programs(self):
        return [self.modules / f"opencode-{SYSTEM}/bin"]

    def plugins(self):
        return []

    def furnish(self):
        model = {
            "tool_call": True,
            "limit": {"context": 900_000, "output": 30_000},
            "cost": {"input": 3, "output": 15, "cache_read": 0.3},
        }
        provider = {
            "npm": "@ai-sdk/openai-compatible",
            "options": {"baseURL": f"{self.model.url}/v1", "apiKey": KEY},
            "models": {"one": model, "two": model},
        }
        config = {"provider": {"script": provider}, "enabled_providers": ["script"], "plugin": self.plugins()}
        config |= {"model": "script/one", "small_model": "script/one", "share": "disabled"}
        config |= dict.fromkeys(["autoupdate", "lsp", "formatter"], False)
        save(self.home / ".config/opencode/opencode.json", config)
        # With these in place, OpenCode does not try to install its plugin package.
        for folder in (self.home / ".config/opencode", self.project / ".opencode"):
            save(folder / "package-lock.json", {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}})
            (folder / "node_modules").mkdir(exist_ok=True)
        switches = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        return {"npm_config_offline": "true", **{f"OPENCODE_DISABLE_{switch}": "1" for switch in switches}}

    def invoke(self, skill, words, asking=False):
        return self.start("opencode", "run", "--title", skill, "--command", skill, words)

    def shell(self, command):
        request = yield [("bash", {"command": command, "description": "Run it", "timeout": 600_000})]
        return request.results[0]

    def write(self, path, content):
        request = yield [("write", {"filePath": str(path), "content": content})]
        return request.results[0]

    def dispatch(self, calls):
        request = yield [("task", call) for call in calls]
        assert all(call.keys() <= request.tools["task"]["properties"].keys() for call in calls)
        return request.results


class Omo(OpenCode):
    name = "omo"

    def programs(self):
        return [*super().programs(), self.modules / f"@code-yeongyu/comment-checker/vendor/{SYSTEM}"]

    def plugins(self):
        return [(self.modules / "oh-my-openagent/dist/index.js").as_uri()]

    def furnish(self):
        offline = {
            "telemetry": False,
            "auto_update": False,
            "model_capabilities": dict.fromkeys(["enabled", "auto_refresh_on_start"], False),
            "codegraph": dict.fromkeys(["enabled", "auto_init", "auto_provision", "daemon"], False),
            "disabled_mcps": ["codegraph", "context7", "grep_app", "websearch"],
            "disabled_hooks": [
                "ast-grep-sg-provision",
                "auto-update-checker",
                "codegraph-bootstrap",
                "session-notification",
            ],
        }
        save(self.home / ".omo/omo.jsonc", {"[opencode]": offline})
        quiet = {"OMO_DISABLE_POSTHOG": "1", "OMO_SEND_ANONYMOUS_TELEMETRY": "0", "CODEGRAPH_NO_DOWNLOAD": "1"}
        return super().furnish() | quiet


class Claude(Stage):
    name, other_model = "claude", "claude-haiku-4-5"
    price = (FRESH * 1 + OUTPUT * 5 + CACHED * 0.1) / 1e6

    def programs(self):
        return [self.modules / f"@anthropic-ai/claude-code-{SYSTEM}"]

    def furnish(self):
        save(self.home / ".claude.json", {"projects": {str(self.project): {"hasTrustDialogAccepted": True}}})
        switches = [
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL",
            "DISABLE_AUTOUPDATER",
            "DISABLE_ERROR_REPORTING",
            "DISABLE_TELEMETRY",
        ]
        return {"ANTHROPIC_BASE_URL": self.model.url, "ANTHROPIC_API_KEY": KEY, **dict.fromkeys(switches, "1")}

    def invoke(self, skill, words, asking=False):
        rights = () if asking else ("--allowedTools", "Bash")
        return self.start("claude", "-p", "--permission-mode", "acceptEdits", *rights, stdin=f"/{skill} {words}")

    def shell(self, command):
        request = yield [("Bash", {"command": command, "timeout": 600_000})]
        return request.results[0]

    def write(self, path, content):
        request = yield [("Write", {"file_path": str(path), "content": content})]
        return request.results[0]

    def dispatch(self, calls):
        request = yield [("Agent", call) for call in calls]
        assert all(call.keys() <= request.tools["Agent"]["properties"].keys() for call in calls)
        return request.results


class Codex(Stage):
    name, other_model = "codex", "gpt-6-luna"

    def programs(self):
        return list(self.modules.glob(f"@openai/codex-{SYSTEM}/vendor/*/bin"))

    def furnish(self):
        settings = [
            'model_provider = "script"',
            f'model_providers.script = {{ name = "script", base_url = "{self.model.url}/v1", env_key = "SCRIPT_KEY" }}',
            "check_for_update_on_startup = false",
            'web_search = "disabled"',
            "analytics.enabled = false",
            "feedback.enabled = false",
            "features = { plugins = false, apps = false }",
            "allow_login_shell = false",
            "agents.max_concurrent_threads_per_session = 8",
            f'projects.{json.dumps(str(self.project))}.trust_level = "trusted"',
        ]
        save(self.home / ".codex/config.toml", "\n".join(settings) + "\n")
        return {"SCRIPT_KEY": KEY}

    def invoke(self, skill, words, asking=False):
        return self.start("codex", "exec", "-s", "workspace-write", "-", stdin=f"${skill} {words}")

    def shell(self, command):
        """Codex's models reach the shell through JavaScript, and poll a command that is still running."""
        script = f"""// @exec: {{"yield_time_ms": 600000}}
            let result = await tools.exec_command({json.dumps({"cmd": command})}), output = result.output;
            while (result.session_id) {{
                result = await tools.write_stdin({{session_id: result.session_id, chars: ""}});
                output += result.output;
            }}
            text(output);"""
        request = yield [("exec", script)]
        return request.results[0].partition("Output:\n")[2].lstrip("\n")

    def write(self, path, content):
        lines = "".join(f"+{line}\n" for line in content.splitlines())
        patch = f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch"
        request = yield [("exec", f"text(await tools.apply_patch({json.dumps(patch)}))")]
        return request.results[0]

    def dispatch(self, calls):
        request = yield [("spawn_agent", call) for call in calls]
        assert all(call.keys() <= request.tools["spawn_agent"]["properties"].keys() for call in calls)
        assert all("task_name" in result for result in request.results), request.results
        while not all(call["task_name"] in request.said for call in calls):
            request = yield [("wait_agent", {"timeout_ms": 60_000})]
        return [request.said.rpartition(call["task_name"])[2] for call in calls]


STAGES = {stage.name: stage for stage in (OpenCode, Omo, Claude, Codex)}
