"""Commit messages. The defaults pass commitlint's conventional rules, however long the names are."""

import textwrap
from collections.abc import Sequence

from skillgen.config import Config
from skillgen.engine.facts import Tick
from skillgen.engine.secrets import masked
from skillgen.engine.situation import Situation
from skillgen.engine.steps import some

WIDTH = 100
_LONGEST_NAME = 40
_SEVERAL = "feat({change}): complete Wave {wave} ({tasks})"


def of_wave(now: Situation, number: int, tasks: Sequence[str], ticks: Sequence[Tick]) -> str:
    titles = {id: _plain(now.plan.tasks[id].title) for id in tasks}
    if now.config.commits.wave:
        subject = _filled(now.config.commits.wave, now.name, number, some(tasks, 64))
    elif len(tasks) == 1 and titles[tasks[0]].strip(". "):
        subject = _cut(f"feat({_scope(now.name)}): {_as_subject(titles[tasks[0]])}")
    else:
        fitting = (_filled(_SEVERAL, _scope(now.name), number, some(tasks, most)) for most in range(32, 0, -1))
        subject = next((each for each in fitting if len(each) <= WIDTH), None) or _cut(
            _filled(_SEVERAL, _scope(now.name), number, f"{len(tasks)} tasks")
        )
    body = [_item(f"{id}: {title}") for id, title in titles.items()]
    if commands := dict.fromkeys(command for tick in ticks for command in tick.commands):
        body += ["", "These commands passed", *(_item(_plain(masked(command))) for command in commands)]
    return "\n".join([subject, "", *body])


def about(config: Config, name: str, what: str) -> str:
    """The message of a commit that is not a wave's."""
    pattern = config.commits.about(what)
    if config.commits.other != Config().commits.other:
        return pattern.replace("{change}", name)
    return _cut(pattern.replace("{change}", _scope(name)))


def _filled(pattern: str, name: str, number: int, tasks: str) -> str:
    return pattern.replace("{wave}", str(number)).replace("{change}", name).replace("{tasks}", tasks)


def _scope(name: str) -> str:
    return _plain(name).replace("(", "").replace(")", "")[:_LONGEST_NAME].rstrip("- ")


def _plain(text: str) -> str:
    return " ".join("".join(each if each.isprintable() else " " for each in text).split())


def _as_subject(title: str) -> str:
    """A subject may not start with a capital, and a name such as API must keep its own."""
    word = title.split()[0]
    if word.isalpha() and word[1:] == word[1:].lower():
        return title[0].lower() + title[1:]
    return f"complete {title}"


def _cut(subject: str) -> str:
    # commitlint counts in UTF-16, where an emoji is two.
    while len(subject.encode("utf-16-le", "replace")) > 2 * WIDTH:
        subject = subject[: WIDTH - 1].removesuffix("…")[:-1].rstrip() + "…"
    return subject.rstrip(". ")


def _item(text: str) -> str:
    width = WIDTH if max(text, default="") < "\U00010000" else WIDTH // 2
    return textwrap.fill(text[:2000], width, initial_indent="- ", subsequent_indent="  ", break_on_hyphens=False)
