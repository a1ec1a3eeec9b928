"""Reading skillgen.yaml against its schema, with a line number for every mistake."""

import json
import re
from typing import Any
from unicodedata import normalize

import yaml

from skillgen.errors import SkillgenError, nearest
from skillgen.files import resource
from skillgen.hosts import DEFAULT, host_named

type Rule = dict[str, Any]  # The part of schemas/config.json that describes one value.
type Place = tuple[str | int, ...]  # The keys and list positions that lead to one value.

_SHAPES = {
    "object": "a set of `key: value` lines",
    "array": "a list, with one `- item` a line",
    "string": "one piece of text (quote it if it holds a colon or brackets)",
    "integer": "a whole number",
    "boolean": "true or false",
}
_BOOLEANS = {"true": True, "yes": True, "on": True, "1": True, "false": False, "no": False, "off": False, "0": False}

# One entry of the file. The lines that are indented below a value belong to that value.
_ENTRY = re.compile(
    r"""
    ^ (?P<indent> [^\S\n]*+ )
    (?: (?P<dash> - ) [^\S\n]++ | (?P<key> [A-Za-z_-]++ ) [^\S\n]*+ (?: ： | :(?!\S) ) [^\S\n]*+ )?
    (?: (?P<value> [^\s\#] .* ) (?P<rest> (?: \n (?: [^\S\n]*+ \n )*+ (?P=indent) [^\S\n]++ .+ )*+ ) | .* )
    """,
    re.MULTILINE | re.VERBOSE,
)


def parse_settings(source: str, path: str) -> dict[str, Any]:
    """The keys that `source` sets. `path` names the file in errors."""
    reader = _Reader(_ENTRY.sub(_with_plain_punctuation, _with_plain_spaces(source)), path)
    settings = reader.read()
    host = host_named(settings.get("host", DEFAULT))
    for role, choice in settings.get("roles", {}).items():
        for key, value in choice.items():
            problem = host.role_problem(key, value)
            if problem:
                raise reader.error(("roles", role, key), problem)
    return settings


def _with_plain_spaces(source: str) -> str:
    """Neither YAML nor a shell splits words at a pasted no-break space, or a full-width one, which quotes keep."""
    text = re.sub(r"[\u00a0\u202f]", " ", source)
    return re.sub(r"""("[^"\n]*"|'[^'\n]*')|\u3000""", lambda found: found[1] or " ", text)


def _with_plain_punctuation(entry: re.Match[str]) -> str:
    """Mend what leads up to a value: a Chinese keyboard types a full-width colon."""
    lead = re.sub(r"[^\t]", " ", entry["indent"])
    if entry["dash"]:
        lead += "- "
    if entry["key"]:
        lead += f"{entry['key']}: "
    return lead + (entry["value"] or "").rstrip() + (entry["rest"] or "")


class _Reader:
    """Takes each value as the type that the schema gives it, not the one that YAML guesses: `- true` is a command."""

    def __init__(self, text: str, path: str) -> None:
        self._text = text
        self._path = path
        self._schema = json.loads(resource("schemas/config.json"))
        self._lines: dict[Place, int] = {}

    def read(self) -> dict[str, Any]:
        root = _compose(self._text, self._path)
        if root is None or _is_empty(root):
            return {}
        return dict(self._value(root, self._schema, ()))

    def error(self, place: Place, problem: str) -> SkillgenError:
        name = ".".join(part for part in place if isinstance(part, str)) or "the file"
        return SkillgenError(f"{self._path}:{self._lines.get(place, 1)}: {name} {problem}")

    def _value(self, node: yaml.Node, rule: Rule, place: Place) -> Any:
        if "$ref" in rule:
            rule = self._schema["$defs"][rule["$ref"].removeprefix("#/$defs/")]
        self._lines.setdefault(place, node.start_mark.line + 1)
        value = self._converted(node, rule, place)
        if value is None:
            raise self.error(place, f"must be {_SHAPES[rule['type']]}")
        fix = _fix_for(value, rule)
        if fix:
            raise self.error(place, f"cannot be {json.dumps(value, ensure_ascii=False)[:80]}: {fix}")
        return value

    def _converted(self, node: yaml.Node, rule: Rule, place: Place) -> object:
        """None if the node has another shape than the rule asks for."""
        match rule["type"], node:
            case "object", yaml.MappingNode():
                return self._mapping(node, rule["properties"], place)
            case "array", yaml.SequenceNode():
                return [self._value(item, rule["items"], (*place, index)) for index, item in enumerate(node.value)]
            case "string", yaml.ScalarNode():
                return self._string(node, rule, place)
            case "boolean", yaml.ScalarNode():
                return _BOOLEANS.get(_as_word(node.value))
            case "integer", yaml.ScalarNode() if re.fullmatch(r"-?\d{1,9}", _as_word(node.value)):
                return int(_as_word(node.value))
        return None

    def _mapping(self, node: yaml.Node, rules: dict[str, Rule], place: Place) -> dict[str, Any]:
        keys = {_as_key(key): key for key in rules}
        mapping = {}
        for key_node, child in node.value:
            typed = key_node.value if isinstance(key_node, yaml.ScalarNode) else "?"
            key = keys.get(_as_key(typed), typed)
            inner = (*place, key)
            repeated = inner in self._lines
            self._lines[inner] = key_node.start_mark.line + 1
            if key not in rules:
                hint = nearest(key, rules) or f" (known: {', '.join(rules)})"
                raise self.error(inner, f"is not a setting{hint}; correct or remove it")
            if repeated:
                raise self.error(inner, "is set twice; keep one")
            if not _is_empty(child):
                mapping[key] = self._value(child, rules[key], inner)
        return mapping

    def _string(self, node: yaml.Node, rule: Rule, place: Place) -> str:
        if self._text.startswith(("!", "&"), node.start_mark.index):
            raise self.error(place, "starts with a sign that YAML would drop; put the whole value in quotes")
        if re.search("[\ud800-\udfff]", node.value):
            raise self.error(place, "holds an escape that is no character; type the character itself")
        if "enum" in rule:
            return _as_word(node.value)
        return str(node.value).strip()


def _fix_for(value: Any, rule: Rule) -> str | None:
    """What to write instead, if the value is outside the rule's limits."""
    if "enum" in rule and value not in rule["enum"]:
        return f"use one of {', '.join(rule['enum'])}{nearest(value, rule['enum'])}"
    match rule["type"]:
        case "integer" if not rule["minimum"] <= value <= rule["maximum"]:
            return f"use a number from {rule['minimum']} to {rule['maximum']}"
        case "object":
            fits = len(value) <= rule.get("maxProperties", len(value))
        case "string":
            fits = rule.get("minLength", 0) <= len(value) <= rule.get("maxLength", len(value))
            fits = fits and re.search(rule.get("pattern", ""), value) is not None
        case _:
            fits = True
    return None if fits else rule["description"]


def _is_empty(node: yaml.Node) -> bool:
    return node.tag.endswith(":null")


def _as_word(text: str) -> str:
    """A choice, a number or a yes, whatever its case and width."""
    return normalize("NFKC", text).strip().lower()


def _as_key(text: str) -> str:
    return re.sub(r"[-_\s]", "", text.lower())


def _compose(text: str, path: str) -> yaml.Node | None:
    try:
        node: yaml.Node | None = yaml.compose(text, yaml.SafeLoader)
    except (yaml.YAMLError, RecursionError) as error:
        mark = getattr(error, "problem_mark", None)
        problem = getattr(error, "problem", None) or getattr(error, "reason", "nested too deeply")
        raise SkillgenError(
            f"{path}:{mark.line + 1 if mark else 1}: not valid YAML: {problem}; "
            "indent with spaces, and quote text that holds a colon or starts with a symbol"
        ) from None
    return node
