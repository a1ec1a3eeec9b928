"""How every command ends: one JSON object, or short text with a status line."""

import re
import sys
from collections.abc import Iterable, Mapping
from typing import NoReturn, TextIO
lazy import json

import click

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def finish(
    as_json: bool,
    data: Mapping[str, object],
    lines: Iterable[str],
    status: str,
    *,
    code: int = 0,
    stream: TextIO | None = None,
) -> NoReturn:
    if as_json:
        print(json.dumps(data, indent=2, ensure_ascii=False))
    else:
        text = "\n".join([*lines, f"status: {status}"])
        print(_CONTROL.sub("?", text), file=stream)  # A plan's text must not drive the terminal.
    sys.exit(code)


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def reply(as_json: bool, message: str, ok: bool = True) -> NoReturn:
    status = "ok" if ok else "refused"
    finish(as_json, {"ok": ok, "message": message}, [message], status, code=0 if ok else 1)
