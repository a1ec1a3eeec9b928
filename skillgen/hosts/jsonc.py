"""Hosts' settings files: JSON, perhaps with comments and trailing commas."""

import json
import re
from pathlib import Path
from typing import Any

from skillgen.errors import SkillgenError
from skillgen.project import shown

type Settings = dict[str, Any]

_COMMENT = re.compile(r'("(?:[^"\\]|\\.)*+")|//.*|/\*(?s:.*?)\*/')
_TRAILING_COMMA = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*[}\]])')


def read_settings(path: Path) -> Settings:
    """A missing file sets nothing."""
    if not path.is_file():
        return {}
    return parse_settings(path.read_text("utf-8-sig", "replace"), shown(path))


def parse_settings(text: str, source: str) -> Settings:
    for junk in (_COMMENT, _TRAILING_COMMA):
        text = junk.sub(lambda match: match[1] or "", text)
    try:
        return dict(json.loads(text.strip() or "{}"))
    except (ValueError, TypeError) as error:
        raise SkillgenError(f"{source} is not valid JSON ({error}); correct it") from None


def within(value: object, *keys: str) -> Settings:
    """The table that these keys lead to, or an empty one."""
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value if isinstance(value, dict) else {}


def merged(weaker: Settings, stronger: Settings) -> Settings:
    """Tables are merged and lists joined, as the hosts do with their layers of settings."""
    result = dict(weaker)
    for key, value in stronger.items():
        match result.get(key), value:
            case dict(old), dict():
                result[key] = merged(old, value)
            case list(old), list():
                result[key] = old + [item for item in value if item not in old]
            case _:
                result[key] = value
    return result
