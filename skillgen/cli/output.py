"""How every command ends: one JSON object, or short text with a status line."""

import sys
from collections.abc import Iterable, Mapping
from typing import Any, NoReturn, TextIO
lazy import json

import click

from skillgen.cli.style import printable

json_option = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")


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
        print("\n".join(map(printable, [*lines, f"status: {status}"])), file=stream)
    sys.exit(code)


def plain(value: Any) -> Any:
    """Named tuples, at any depth, as the objects that JSON shows."""
    if hasattr(value, "_asdict"):
        return {name: plain(field) for name, field in value._asdict().items()}
    return [plain(each) for each in value] if isinstance(value, list) else value


def count(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    if minutes >= 60:
        return f"{minutes // 60}h {minutes % 60}m"
    return f"{minutes}m {rest}s" if minutes else f"{rest}s"


def reply(as_json: bool, message: str, ok: bool = True) -> NoReturn:
    status = "ok" if ok else "refused"
    finish(as_json, {"ok": ok, "message": message}, [message], status, code=0 if ok else 1)
