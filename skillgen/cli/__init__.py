"""The command line, and the one place where errors are printed."""

import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

import click

from skillgen import __version__
from skillgen.cli.commands import Commands
from skillgen.errors import SkillgenError
lazy from skillgen.cli.output import finish
lazy from skillgen.vendored import helper

_FAILED = 1
_WRONG_USAGE = 2
_INTERRUPTED = 130


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="skillgen %(version)s")
def cli() -> None:
    """Spec-driven skills for coding agents, and the helper that checks and commits their work."""


def run() -> NoReturn:
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:  # It was closed, as by `>&-`.
            setattr(sys, name, open(os.devnull, mode))  # noqa: SIM115
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace", line_buffering=True)
    try:
        sys.exit(cli.main(prog_name="skillgen", standalone_mode=False, windows_expand_args=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(_WRONG_USAGE)
    except click.UsageError as error:
        command = error.ctx.command_path.removeprefix("skillgen") if error.ctx else ""
        _fail(f"{error.format_message().rstrip('.')}; see {helper()}{command} --help", _WRONG_USAGE)
    except SkillgenError as error:
        findings = [{"path": path, **vars(finding)} for path, finding in error.findings]
        _fail(str(error), _FAILED, findings)
    except BrokenPipeError:
        os._exit(_FAILED)  # An ordinary exit would flush to the closed pipe, and complain.
    except OSError as error:
        subject = error.filename or "system error"
        _fail(f"{subject}: {error.strerror or error}; put that right and run this again", _FAILED)
    except click.Abort:
        _fail("interrupted; it is safe to run this again", _INTERRUPTED)


def _fail(message: str, code: int, findings: Sequence[object] = ()) -> NoReturn:
    data = {"error": message, "findings": findings}
    finish("--json" in sys.argv, data, [message], "error", code=code, stream=sys.stderr)
