"""Writing the pack so that Prettier, which many projects run on every file, leaves it as it is."""

import json
import re

_WIDTH = 80
_LIST = re.compile(r"(?m)^(.*: \[)\n((?:.*\n)*?) *(\],?)$")
_FRONT_MATTER_KEY = re.compile(r"(?m)^(?=description:|model:|permission:)")


def shielded(markdown: str) -> str:
    """A skill or an agent, marked so that it stays whatever Prettier's options are, and whatever an override adds."""
    front_matter, _, body = markdown.partition("\n---\n")
    front_matter = _FRONT_MATTER_KEY.sub("# prettier-ignore\n", front_matter)
    return f"{front_matter}\n---\n\n<!-- prettier-ignore-start -->\n{body.strip()}\n<!-- prettier-ignore-end -->\n"


def stable_json(value: object) -> str:
    """As Prettier's defaults lay it out, provided that lists hold only strings: one that fits takes one line."""
    return _LIST.sub(_on_one_line, json.dumps(value, indent=2)) + "\n"


def _on_one_line(found: re.Match[str]) -> str:
    opening, items, closing = found.groups()
    line = opening + " ".join(item.strip() for item in items.splitlines()) + closing
    return line if len(line) <= _WIDTH else found[0]
