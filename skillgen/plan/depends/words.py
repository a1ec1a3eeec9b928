"""Reading the value of a clause: ids and ranges, among joining words and remarks.

The patterns are compiled on first use, since a native plan has nothing but ids.
"""

import re
from collections.abc import Iterator
from typing import NamedTuple

from skillgen.plan.depends.names import UNIT, Names, Targets
from skillgen.plan.fields import ID
from skillgen.plan.fields.clauses import Clause
from skillgen.plan.tree import Node, shape

_NOISE = r"\([^()]*+\)|[*`\"'\[\]]|(?<![^\W_])_|_(?![^\W_])"  # Remarks in brackets, quotes and emphasis.
_NONE = r"(?i)(?:none|nothing|n/a|[无無没]有?(?:依[赖賴])?|なし)(?!\w)|no(?: [^,;]*)?$|[-—–]?\s*$"
_JOINER = r"(?i)[,;/+&→·]|->|\band\b|[和与及]"
_REFERENCE = (
    rf"(?i)\s*+(?:(?:requires|needs|after|on|tasks?|todos?|任务|(?P<unit>{UNIT})s?)(?![a-z])\s*+)*+"
    rf"(?P<hash>#)?(?P<id>{ID})(?:\.x)?"
    rf"(?:\s*+(?:[-–—~]|\.{{2,3}}|to|through|至|到)\s*+(?:tasks?\s*+)?(?P<last>{ID}))?(?![a-z\d])"
)
_AFTERWORD = r"\s[-—–]\s(?![a-zA-Z]{0,12}[-.]?\d)"
# The rest of a list that names the tasks beside this one, or those that wait for it.
_ASIDE = (
    r"(?i)(?:(?P<beside>[,;]\s*+(?:(?:can |run |be |done |in ){0,4}parallel (?:with|to)|可以?[与和][^;并]{1,80}并行))"
    r"|(?:^|[,;])\s*+(?:(?:un)?blocks|enables|before)\b)[^;]*+"
)


class Meaning(NamedTuple):
    targets: Targets
    unclear: str  # The first part of the value that names nothing.


def read_value(names: Names, clause: Clause, owner: Node) -> Meaning:
    words = clause.value.strip("[]").replace(",", " ").split()
    listed = [names.boxes.get(word.casefold(), []) for word in words]
    if any(len(same) != 1 for same in listed):
        return _read_words(names, clause, owner)
    names.count_edges(len(listed), clause)
    return Meaning({node.id: node.id for [node] in listed}, "")


def _read_words(names: Names, clause: Clause, owner: Node) -> Meaning:
    value = re.sub(_NOISE, " ", clause.value).strip(" .")
    if re.match(_NONE, value):
        return Meaning({}, "")
    targets: Targets = {}
    unclear = [aside[0].strip(",; ") for aside in re.finditer(_ASIDE, value) if not aside["beside"]]
    for part in _parts(re.sub(_ASIDE, "", value)):
        meaning = _read_part(names, part, clause, owner)
        targets |= meaning.targets
        unclear.append(meaning.unclear)
    return Meaning(targets, next(filter(None, unclear), ""))


def _parts(value: str) -> Iterator[str]:
    """The items of a list, each without the remark that follows its dash."""
    in_remark = False
    for item in re.split(_JOINER, value):
        part, *remark = re.split(_AFTERWORD, item, maxsplit=1)
        if in_remark and not remark:  # The comma belonged to the remark.
            continue
        in_remark = bool(remark)
        yield part


def _read_part(names: Names, part: str, clause: Clause, owner: Node) -> Meaning:
    targets: Targets = {}
    position = 0
    while reference := re.compile(_REFERENCE).match(part, position):
        found = _resolve(names, reference, clause, owner)
        if found is None:
            break
        targets |= found
        names.count_edges(len(found), clause)
        position = reference.end()
    rest = part[position:].strip()
    # Words after an id are a remark, unless they bring in another task.
    possible_ids = [word for word in re.findall(r"[\w.-]*\d\w?", rest[:400], re.A) if not word.isdigit()]
    is_remark = position > 0 and not any(map(names.is_box, possible_ids))
    return Meaning(targets, "" if is_remark else rest)


def _resolve(names: Names, reference: re.Match[str], clause: Clause, owner: Node) -> Targets | None:
    """None when the reference is not shaped like anything in this plan."""
    first, last = _ends(names, reference)
    if reference["unit"]:
        return _unit_sections(names, reference["unit"], _numbers(first, last), clause)
    if names.is_box(first):
        return names.box_range(first, last, clause, owner)
    if names.is_section(first):
        return names.named_sections(_numbers(first, last) or [first, last], clause)
    is_foreign = shape(first) not in names.shapes or reference["hash"]  # "vue3", "#412"
    is_count = not shape(first) and reference.string[reference.end() :].strip()  # "3 new packages"
    if is_foreign or is_count:
        return None
    names.box(first, clause)  # It is shaped like an id, so this reports it as a mistaken one.
    return {}


def _ends(names: Names, reference: re.Match[str]) -> tuple[str, str]:
    """The first and last id of a reference. T1-T3 is one id only if a box has it."""
    first = reference["id"]
    if reference["last"] or names.is_box(first):
        return first, reference["last"] or first
    halves = [(first[: dash.start()], first[dash.end() :]) for dash in re.finditer("-", first)]
    known = [pair for pair in halves if names.is_box(pair[0])]
    plausible = [pair for pair in halves if pair[0][-1].isdigit()]
    return (known or plausible or [(first, first)])[-1]


def _unit_sections(names: Names, unit: str, numbers: list[str], clause: Clause) -> Targets | None:
    """Phase 2 is the heading of that name, or else any that is numbered 2."""
    wanted = []
    for number in numbers:
        name = f"{unit} {number}"
        wanted.append(name if names.is_section(name) else number)
    if not wanted or not all(map(names.is_section, wanted)):
        return None
    return names.named_sections(wanted, clause)


def _numbers(first: str, last: str) -> list[str]:
    """The section numbers from `first` to `last`."""
    if first.isdigit() and last.isdigit() and 0 < int(last) - int(first) < 100:
        return [str(number) for number in range(int(first), int(last) + 1)]
    return [first] if first == last else []
