"""Events to JSON and back, by their annotations. What does not fit them raises ValueError or TypeError."""

from collections.abc import Callable
from dataclasses import fields
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeAliasType, get_args, get_origin

from skillgen.engine.events import KINDS
from skillgen.engine.facts import Event, as_dataclass

FORMAT = 2
OLD_DIGEST = "v1:"  # The start of a digest that was made in format 1.

type _Reader = Callable[[Any], Any]


class Newer(Exception):
    """It was written by a later release."""


def encode(value: Any) -> Any:
    if isinstance(value, Event):
        head = {"v": FORMAT, "id": value.id, "at": value.at, "type": type(value).__name__.lower()}
        return head | encode(vars(value))
    if isinstance(value, tuple) and hasattr(value, "_asdict"):
        return encode(value._asdict())
    if isinstance(value, dict):
        return {key: encode(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [encode(each) for each in value]
    return value


def decode(data: dict[str, Any]) -> Event:
    if data["v"] > FORMAT or data["type"] not in KINDS:
        raise Newer
    event: Event = _reader(KINDS[data["type"]])(data)
    return event


@cache
def _reader(kind: Any) -> _Reader:
    if isinstance(kind, TypeAliasType):
        return _reader(kind.__value__)
    if kind is Event:
        return decode
    if isinstance(kind, UnionType):
        [present] = [_reader(each) for each in get_args(kind) if each is not NoneType]
        return lambda value: None if value is None else present(value)
    if get_origin(kind) is list:
        item = _reader(get_args(kind)[0])
        return lambda value: [item(each) for each in _checked(value, list)]
    if get_origin(kind) is dict:
        item = _reader(get_args(kind)[1])
        return lambda value: {key: item(each) for key, each in _checked(value, dict).items()}
    if issubclass(kind, Event):
        return _record_reader(kind, {each.name: each.type for each in fields(as_dataclass(kind))})
    if issubclass(kind, tuple):
        return _record_reader(kind, kind.__annotations__)
    return lambda value: _checked(value, (int, float) if kind is float else kind)


def _record_reader(kind: type, annotations: dict[str, Any]) -> _Reader:
    readers = {name: _reader(annotation) for name, annotation in annotations.items()}

    def read(data: dict[str, Any]) -> Any:
        values = {}
        for name, value in _checked(data, dict).items():
            if type(value) is annotations.get(name):  # Most are plain values, which need no reader.
                values[name] = value
            elif name in readers:
                values[name] = readers[name](value)
        return kind(**values)

    return read


def _checked(value: Any, kind: type | tuple[type, ...]) -> Any:
    if not isinstance(value, kind):
        raise TypeError(value)
    return value
