"""The command line: lazily loaded commands, and the one place where errors are printed."""

import io
import os
import sys
from importlib import import_module
from typing import NoReturn

import click

from skillgen import __version__, vendored
from skillgen.cli.output import finish
from skillgen.errors import SkillgenError, nearest

_COMMANDS = {
    **{name: name for name in ("waves", "lint", "next", "status", "debt", "doctor")},
    **dict.fromkeys(("init", "build"), "build"),
    **dict.fromkeys(("claim", "red", "report", "answer", "note"), "tell"),
    **dict.fromkeys(("rollback", "archive"), "close"),
}


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return sorted(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in _COMMANDS:
            if ctx.resilient_parsing:
                return None
            raise click.UsageError(f"no command is named {cmd_name}{nearest(cmd_name, _COMMANDS)}", ctx)
        command: click.Command = getattr(import_module(f"skillgen.cli.{_COMMANDS[cmd_name]}"), f"{cmd_name}_command")
        return command


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="skillgen %(version)s")
def cli() -> None:
    """Spec-driven skills for OpenCode and oh-my-openagent, and the helper that they call."""


def run() -> NoReturn:
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    try:
        sys.exit(cli.main(prog_name="skillgen", standalone_mode=False, windows_expand_args=False))
    except click.UsageError as error:
        if not sys.argv[1:]:
            error.show()
            sys.exit(2)
        path = error.ctx.command_path.removeprefix("skillgen") if error.ctx else ""
        _fail(f"{error.format_message().rstrip('.')}; see {vendored.helper()}{path} --help", 2)
    except SkillgenError as error:
        _fail(str(error), 1, [{"path": path, **vars(each)} for path, each in error.findings])
    except BrokenPipeError:
        os._exit(1)
    except OSError as error:
        _fail(f"{error.filename or 'system error'}: {error.strerror or error}; put that right and run this again", 1)
    except click.Abort:
        _fail("interrupted; it is safe to run this again", 130)


def _fail(message: str, code: int, findings: list[dict[str, object]] | None = None) -> NoReturn:
    data = {"error": message, "findings": findings or []}
    finish("--json" in sys.argv, data, [message], "error", code=code, stream=sys.stderr)
