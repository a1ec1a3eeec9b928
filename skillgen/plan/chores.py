"""Tasks that only commit or archive. The helper does both itself, so no worker should.

Such a task is ticked without any work, so every word of it must be accounted for.
"""

import re

from skillgen.plan.model import Chore

_COMMIT_WORDS = frozenset({"commit", "提交", "コミット"})
_ARCHIVE_WORDS = frozenset({"archive", "归档", "歸檔"})
_FILLER = (
    r"step \d+|git add|(?:openspec|opsx|skillgen)|\b(?:the|this|these|a|all|any|and|then|to|with|via|using|it|run|git"
    r"|final|stage|changes?|work|results?|everything|completed|proposal|message|descriptive|conventional"
    r"|task \d+)\b|代码|变更|更改|本|此|所有|执行|运行|步骤 ?\d+|[\W_]"
)
_MESSAGE = r"""(?s)-a?m\s*+(?:"\$\(cat <<.*?\n\s*+\)"|"[^"]*+"|'[^']*+')"""
_SUBJECT = r"`(?:feat|fix|docs|test|chore|refactor|style|perf|build|ci)(?:\([^()`]*+\))?!?: [^`]*+`"
_COMMAND = r"git (?:add|commit|status)\b[^&;|`\n]*+|(?:openspec |skillgen |/opsx[:-]|/openspec[:-])archive\b[^&;|`\n]*+"
_SCAFFOLDING = r"(?m)^\s*+(?:`{3,}+\w*+|cd [^&;|\n]++)|\b(?:commit )?message\b|\brun\b|requirements?:.*"


def may_be_chore(title: str) -> bool:
    lowered = title.casefold()
    return any(word in lowered for word in _COMMIT_WORDS | _ARCHIVE_WORDS)


def chore_of(title: str, body: str) -> Chore | None:
    """Which chore a task is, given its title and all that the plan says below it."""
    title, body = title.casefold(), body.casefold().replace("\\\n", " ")
    if len(title) + len(body) > 5000:
        return None
    commands = re.findall(_COMMAND, title)
    words = set(re.sub(_FILLER, " ", _without_commands(title)).split())
    words.update(word for word in ("commit", "archive") if any(word in each[:20] for each in commands))
    if not words or not words <= _COMMIT_WORDS | _ARCHIVE_WORDS:
        return None
    if re.search(r"[^\W_]", _without_commands(re.sub(_SCAFFOLDING, " ", body))):
        return None
    return "archive" if words & _ARCHIVE_WORDS else "commit"


def _without_commands(text: str) -> str:
    for pattern in (_MESSAGE, _SUBJECT, _COMMAND):
        text = re.sub(pattern, " ", text)
    return text
