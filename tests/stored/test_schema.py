"""schemas/record.json describes what the helper writes, and what it has ever written."""

import json
from types import UnionType
from typing import get_args, get_origin

import pytest
from pinned import STORED
from scratch import validator

from skillgen.engine.facts import Event, Fact, Tick
from skillgen.repo.codec import decode, encode

FACTS = {name: kind for name, kind in Event.kinds.items() if Fact in kind.__bases__}
DEFINITIONS = validator("record").schema["$defs"]
DESCRIBED = {each["properties"]["type"]["const"]: each for each in DEFINITIONS["format2"]["oneOf"]}


def example(kind):
    if isinstance(kind, UnionType):
        return example(get_args(kind)[0])
    if get_origin(kind) is list:
        return [example(get_args(kind)[0])]
    if get_origin(kind) is dict:
        return {"key": example(get_args(kind)[1])}
    if kind in (str, int, float, bool):
        return {str: "text", int: 2, float: 0.5, bool: True}[kind]
    return kind(**{name: example(each) for name, each in kind.__annotations__.items()})


def test_the_schema_has_each_fact_and_no_other():
    assert DESCRIBED.keys() == FACTS.keys()
    assert list(DEFINITIONS["tick"]["properties"]) == list(Tick._fields)


@pytest.mark.parametrize("name", FACTS)
def test_a_fact_is_written_as_the_schema_says_and_read_back(name):
    line = encode(example(FACTS[name]))
    validator("record").validate(line)
    assert DESCRIBED[name]["properties"].keys() == line.keys() - {"v", "id", "at"}
    assert not validator("record").is_valid(line | {"unknown": 1})
    least = {key: line[key] for key in ("v", "id", "at", "type", *DESCRIBED[name]["required"])}
    assert encode(decode(line)) == line and isinstance(decode(least), FACTS[name])


def test_every_stored_record_is_valid():
    lines = set()
    for sample in STORED.glob("*/checkouts/*.json"):
        for path, content in json.loads(sample.read_bytes())["files"].items():
            lines.update(content if path.endswith("skillgen-record.jsonl") else ())
    assert len(lines) > 50
    for line in lines:
        validator("record").validate(json.loads(line))
