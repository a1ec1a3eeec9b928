"""Real OpenCode, with or without OMO, in front of a scripted model. Use it only inside `isolated`."""

import json
import os
import platform
import shutil
import socket
import subprocess
import sys
import tempfile
import threading
import traceback
import uuid
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import NamedTuple

# The hosts fetch updates and send telemetry, and OMO ends processes that it takes for stale.
UNSHARE = ["unshare", "--net", "--pid", "--mount", "--fork", "--kill-child", "--mount-proc"]


def isolated(*command):
    """`command` with only loopback for a network, and a process table of its own."""
    return [*UNSHARE, "sh", "-c", 'ip link set lo up && "$@"', "-", *map(str, command)]


def missing():
    """Why the hosts cannot run here, or nothing."""
    if not os.environ.get("HOST_TOOLS"):
        return "needs OpenCode, OMO and OpenSpec from npm, in the folder that HOST_TOOLS names"
    if not all(map(shutil.which, ("unshare", "ip", "rg", "node"))):
        return "needs Linux with unshare, ip, rg and node"
    if subprocess.run(isolated("true"), capture_output=True).returncode:
        return "needs root, for network and PID namespaces"
    return ""


class Request(NamedTuple):
    """What the host shows an agent at one turn."""

    model: str
    system: str
    said: str
    results: list[str]  # Of the tool calls in the agent's last turn.
    tools: dict[str, dict]

    @classmethod
    def parse(cls, body):
        def words(message):
            content = message.get("content") or ""
            return content if isinstance(content, str) else "\n".join(part.get("text", "") for part in content)

        def by(role, messages=body["messages"]):
            return [words(message) for message in messages if message["role"] == role]

        roles = [message["role"] for message in body["messages"]]
        since = len(roles) - roles[::-1].index("assistant") if "assistant" in roles else 0
        tools = {tool["function"]["name"]: tool["function"] for tool in body.get("tools", ())}
        results = by("tool", body["messages"][since:])
        return cls(body["model"], "\n".join(by("system")), "\n".join(by("user")), results, tools)


class Stage(ThreadingHTTPServer):
    """`cast(request)` makes a generator for each new agent. It yields text to end a turn, or a list of
    (tool, arguments) calls, and is sent the next Request."""

    def __init__(self, project, cast, omo=True):
        assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
        super().__init__(("127.0.0.1", 0), _Chat)
        self.project, self.cast, self.actors, self.failures = Path(project), cast, {}, []
        self.environment = self._furnish(Path(tempfile.mkdtemp(dir=self.project.parent)), omo)
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def _furnish(self, home, omo):
        modules = Path(os.environ["HOST_TOOLS"]).resolve() / "node_modules"
        model = {"tool_call": True, "limit": {"context": 900_000, "output": 30_000}}
        options = {"baseURL": f"http://127.0.0.1:{self.server_port}/v1", "apiKey": "none"}
        installed = {"packages": {"": {"dependencies": {"@opencode-ai/plugin": "*"}}}}
        files = {
            home / ".config/opencode/opencode.json": {
                "provider": {
                    "script": {
                        "npm": "@ai-sdk/openai-compatible",
                        "options": options,
                        "models": {"one": model, "two": model},
                    }
                },
                "enabled_providers": ["script"],
                "plugin": [(modules / "oh-my-openagent/dist/index.js").as_uri()] if omo else [],
                "share": "disabled",
                **dict.fromkeys(["model", "small_model"], "script/one"),
                **dict.fromkeys(["autoupdate", "lsp", "formatter"], False),
            },
            home / ".omo/omo.jsonc": {
                "[opencode]": {
                    **dict.fromkeys(["telemetry", "auto_update"], False),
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
            },
            # With these two in place, OpenCode does not try to install its plugin package.
            home / ".config/opencode/package-lock.json": installed,
            self.project / ".opencode/package-lock.json": installed,
        }
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(json.dumps(content))
            if path.name == "package-lock.json":
                (path.parent / "node_modules").mkdir(exist_ok=True)
        system = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"
        programs = [f"opencode-{system}/bin", f"@code-yeongyu/comment-checker/vendor/{system}", ".bin"]
        quiet = [
            f"OPENCODE_DISABLE_{what}" for what in ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        ]
        return {
            **dict.fromkeys([*quiet, "OMO_DISABLE_POSTHOG", "CODEGRAPH_NO_DOWNLOAD", "DO_NOT_TRACK"], "1"),
            **dict.fromkeys(["OMO_SEND_ANONYMOUS_TELEMETRY", "OPENSPEC_TELEMETRY"], "0"),
            **dict.fromkeys(["HOME", "TMPDIR"], str(home)),
            **{
                f"GIT_{who}_{key}": value
                for who in ("AUTHOR", "COMMITTER")
                for key, value in (("NAME", "Test"), ("EMAIL", "test@example.com"))
            },
            "PATH": os.pathsep.join(
                [*(str(modules / each) for each in programs), str(Path(sys.executable).parent), os.environ["PATH"]]
            ),
            "PWD": str(self.project),
            "SHELL": "/bin/bash",
            "npm_config_offline": "true",
        }

    def opencode(self, *arguments):
        done = subprocess.run(
            ["opencode", *arguments],
            cwd=self.project,
            env=self.environment,
            input="",
            capture_output=True,
            text=True,
            timeout=900,
        )
        assert not self.failures and not done.returncode, "\n".join(
            [*self.failures, done.stdout[-2000:], done.stderr[-2000:]]
        )
        return done.stdout

    def slash(self, command, words):
        return self.opencode("run", "--title", command, "--command", command, words)

    def line(self, session, request):
        if not request.tools:  # The host wants a title or a summary.
            return "A session"
        try:
            if session not in self.actors:
                self.actors[session] = self.cast(request)
                return next(self.actors[session])
            return self.actors[session].send(request)
        except Exception:
            self.failures.append(traceback.format_exc())
            return "The script has failed."


class _Chat(BaseHTTPRequestHandler):
    def do_POST(self):
        request = Request.parse(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        line = self.server.line(self.headers["x-session-affinity"], request)
        if isinstance(line, str):
            choice = {"delta": {"content": line}, "finish_reason": "stop"}
        else:
            calls = [
                {
                    "index": index,
                    "id": uuid.uuid4().hex,
                    "type": "function",
                    "function": {"name": tool, "arguments": json.dumps(arguments)},
                }
                for index, (tool, arguments) in enumerate(line)
            ]
            choice = {"delta": {"tool_calls": calls}, "finish_reason": "tool_calls"}
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write(f"data: {json.dumps({'choices': [{'index': 0, **choice}]})}\n\ndata: [DONE]\n\n".encode())

    def log_message(self, *_):
        pass
