"""Reading skillgen.yaml against its schema, with a line number for every mistake."""

import json
import re
from typing import Any
from unicodedata import normalize

import jsonschema
import yaml

from skillgen.errors import SkillgenError, nearest
from skillgen.files import resource

_SHAPES = {
    "object": "a set of `key: value` lines",
    "array": "a list, with one `- item` a line",
    "string": "one piece of text (quote it if it holds a colon or brackets)",
    "integer": "a whole number",
}


def parse_settings(source: str, path: str) -> dict[str, Any]:
    schema = json.loads(resource("schemas/config.json"))
    text = _as_meant(source, set(re.findall(r'"([\w-]+)":', json.dumps(schema))))
    lines: dict[tuple[str | int, ...], int] = {}

    def refuse(where: tuple[str | int, ...], problem: str) -> SkillgenError:
        name = ".".join(part for part in where if isinstance(part, str)) or "the file"
        return SkillgenError(f"{path}:{lines.get(where, 1)}: {name} {problem}")

    def value(node: yaml.Node, rule: dict[str, Any], where: tuple[str | int, ...]) -> Any:
        """The schema, not YAML, decides what is a number, so `- true` stays a command."""
        rule = schema["$defs"][rule["$ref"].rpartition("/")[2]] if "$ref" in rule else rule
        lines.setdefault(where, node.start_mark.line + 1)
        if rule["type"] == "object" and isinstance(node, yaml.MappingNode):
            mapping = {}
            for key_node, child in node.value:
                typed = key_node.value if isinstance(key_node.value, str) else "?"
                key = next((known for known in rule["properties"] if _plain(known) == _plain(typed)), typed)
                repeated = (*where, key) in lines
                lines[*where, key] = key_node.start_mark.line + 1
                if key not in rule["properties"]:
                    hint = nearest(key, rule["properties"]) or f" (known: {', '.join(rule['properties'])})"
                    raise refuse((*where, key), f"is not a setting{hint}; correct or remove it")
                if repeated:
                    raise refuse((*where, key), "is set twice; keep one")
                if not child.tag.endswith(":null"):
                    mapping[key] = value(child, rule["properties"][key], (*where, key))
            return mapping
        if rule["type"] == "array" and isinstance(node, yaml.SequenceNode):
            return [value(child, rule["items"], (*where, index)) for index, child in enumerate(node.value)]
        if rule["type"] == "string" and isinstance(node, yaml.ScalarNode):
            if text[node.start_mark.index : node.start_mark.index + 1] in ("!", "&"):
                raise refuse(where, "starts with a sign that YAML would drop; put the whole value in quotes")
            if re.search("[\ud800-\udfff]", node.value):
                raise refuse(where, "holds an escape that is no character; type the character itself")
            return normalize("NFKC", node.value).strip().lower() if "enum" in rule else node.value.strip()
        if rule["type"] == "integer" and isinstance(node.value, str) and re.fullmatch(r"-?\d{1,9}", node.value):
            return int(node.value)
        raise refuse(where, f"must be {_SHAPES[rule['type']]}")

    root = _compose(text, path)
    settings: dict[str, Any] = value(root, schema, ()) if root and not root.tag.endswith(":null") else {}
    for error in jsonschema.Draft202012Validator(schema).iter_errors(settings):
        rule = error.schema if isinstance(error.schema, dict) else {}
        if error.validator == "enum":
            fix = f"use one of {', '.join(rule['enum'])}{nearest(str(error.instance), rule['enum'])}"
        else:
            fix = error.message if error.validator in ("minimum", "maximum") else rule.get("description", error.message)
        raise refuse(
            tuple(error.absolute_path), f"cannot be {json.dumps(error.instance, ensure_ascii=False)[:80]}: {fix}"
        )
    for role, choice in settings.get("roles", {}).items():
        if "category" in choice and settings.get("host") == "opencode":
            raise refuse(("roles", role, "category"), "needs OMO; with host: opencode, name an agent or a model")
    return settings


def _plain(key: str) -> str:
    return re.sub(r"[-_ ]", "", key.lower())


def _as_meant(source: str, keys: set[str]) -> str:
    """A Chinese keyboard types the colon after a key full-width, and pasted text brings non-breaking spaces."""

    def colon(line: re.Match[str]) -> str:
        return f"{line[1]}: " if line[1][0] != " " or nearest(_plain(line[1]), known) else line[0]

    known = set(map(_plain, keys))
    text = re.sub("[\u00a0\u202f]", " ", source)
    text = re.sub("(\"[^\"\n]*\"|'[^'\n]*')|\u3000", lambda found: found[1] or " ", text)
    text = re.sub(r"(?m)^( *+[A-Za-z_-]++) *+：", colon, text)
    return "\n".join(map(str.rstrip, text.split("\n")))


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
