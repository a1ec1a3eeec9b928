"""What a plan's headings say about the boxes under them.

Each list here has an entry for every count of headings, so a box's entry is at its `Item.heading`.
"""

import re

from skillgen.plan.outline import Heading

_WAVE = r"(?i)[^a-z]*?wave\s*(\d{1,9})(?![\d.]\d)"
_TASK = r"(?i)\W*+(?:(?:task|任务)\s*+)?(\d{1,9}(?:\.\d{1,9}){0,12})(?![a-z\d])"
_IN_TURN = r"(?i)(?:sequential|serial)(?:ly)?\s*+(?:[),\]]|$)|串行"
_CLOSING = (
    r"(?i)[\W\d]*+(?:(?:final|overall|concrete|key|global|feature|project) )?"
    r"(?:definition of done|dod|done when|deliverables?|must (?:not )?haves?"
    r"|(?:success|acceptance|exit|completion|done) (?:criteria|checklist|metrics)|(?<=final )checklist"
    r"|(?:验收|驗收|成功|完成)(?:标准|標準|条件|定义)|完了(?:条件|の定義)|成功基準|受け?入れ?(?:条件|基準)"
    r"|crit[eéè]r\w+ d[e'] ?(?:aceptación|aceitação|acceptation|éxito|sucesso|succès))"
    r"(?: checklist| summary)?\s*+(?:[^\w\s].*)?"
)


def enclosing(headings: list[Heading]) -> list[tuple[Heading, ...]]:
    """The headings that a box stands under, outermost first."""
    stacks: list[tuple[Heading, ...]] = [()]
    for heading in headings:
        outer = [each for each in stacks[-1] if each.level < heading.level]
        stacks.append((*outer, heading))
    return stacks


def title(headings: list[Heading]) -> Heading | None:
    """The heading of the whole document, when others stand under it."""
    top = [heading for heading in headings if heading.level == 1]
    return top[0] if len(top) == 1 and len(headings) > 1 else None


def wave_number(heading: Heading) -> int | None:
    match = re.match(_WAVE, heading.text[:200])
    return int(match[1]) if match else None


def wave_headings(headings: list[Heading]) -> list[Heading | None]:
    """The Wave heading that a box stands under."""
    return _innermost(headings, {heading for heading in headings if wave_number(heading) is not None})


def task_number(heading: Heading) -> str | None:
    """The number of a heading such as "Task 2: Parser" or "2. Parser", whose boxes are its steps."""
    match = re.match(_TASK, heading.text[:200])
    return match[1] if match and wave_number(heading) is None else None


def parallel_headings(headings: list[Heading]) -> list[Heading | None]:
    """The Wave heading that lets a box run beside others.

    The document's title does not, nor does "Wave 1 (sequential)", nor one with a task's heading between it and the box.
    """
    waves = {heading for heading in headings if wave_number(heading) is not None} - {title(headings)}
    parallel = {heading for heading in waves if not re.search(_IN_TURN, heading.text)}
    tasks = {heading for heading in headings if task_number(heading)}
    return [heading if heading in parallel else None for heading in _innermost(headings, parallel | tasks)]


def closing_headings(headings: list[Heading]) -> list[Heading | None]:
    """The heading, such as Definition of Done, that makes a box a statement about the finished work."""
    closing = {heading for heading in headings if re.fullmatch(_CLOSING, heading.text[:200])}
    return _innermost(headings, closing - {title(headings)})


def _innermost(headings: list[Heading], wanted: set[Heading]) -> list[Heading | None]:
    found: list[Heading | None] = []
    for stack in enclosing(headings):
        matches = [heading for heading in stack if heading in wanted]
        found.append(matches[-1] if matches else None)
    return found
