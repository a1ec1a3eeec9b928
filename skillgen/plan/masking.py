"""Shell commands that pass although a part of them has failed."""

import re
from dataclasses import dataclass

_QUOTED = re.compile(r"""\\.|'[^']*+'|"(?:\\.|[^"\\])*+"|\$\([^()]*+\)""")
_OPERATOR = re.compile(r"(\|\||&&|\|&?|;|(?<![<>])&(?!>))")
_PREFIX = re.compile(r"(?:[\s({]|\w+=\S*+\s)*+")

_ALWAYS_PASSES = re.compile(r"(?:true|:|echo|printf|exit 0)(?![\w-])|/(?:usr/)?bin/true")
_FILTER = re.compile(
    r"(?:tee|tail|head|cat|sort|uniq|wc|sed|tr|cut|less|more|column)(?![\w.-])"
    r"|awk\s(?!.*exit)|jq\s(?!.*(?:-\w*e\b|--exit-status))|grep\s+(?:-\w+\s+)*-\w*v"
)
_SEARCH = re.compile(r"(?:e?grep|rg)\s")
_TEST_RUNNER = re.compile(
    r"\b(?:pytest|unittest|jest|vitest|mocha|rspec|phpunit|tsc|mypy|ruff|eslint)(?![\w./-])"
    r"|\b(?:npm|pnpm|yarn|bun|cargo|go|make|mvn|gradlew?|dotnet)\s+(?:run\s+)?(?:test|check|lint|build)\b"
)
# A failure of these says nothing about the work.
_HOUSEKEEPING = re.compile(r"(?:rm|mkdir|cd|export|source|kill|sleep|set|trap|\.)(?:\s|$)|$")
_HANDLES_FAILURE = re.compile(r"\$\?|PIPESTATUS|\bexit [1-9]|\bfalse\b")
_CONTROL_FLOW = re.compile(r"(?:^|[;&|(])\s*+(?:if|for|while|until|case)\s")
_STOPS_AT_FAILURE = re.compile(r"\bset\s+(?:-\w*e|-o errexit)")


@dataclass(frozen=True)
class _Joint:
    """Two simple commands and the operator between them."""

    left: str
    operator: str
    right: str
    following: str  # The operator after `right`, or nothing at the end.


def hidden_failure(command: str) -> str | None:
    """The part of a shell command that hides a failure before it, such as `| tail` or `|| true`."""
    for joint in _joints(command):
        if _hides(joint, command):
            program = joint.right.partition(" ")[0]
            return f"{joint.operator} {program}".strip()
    return None


def _joints(command: str) -> list[_Joint]:
    pieces = _OPERATOR.split(_QUOTED.sub(_without_operators, command))
    commands = [_PREFIX.sub("", piece, 1).rstrip(" )}") for piece in pieces[::2]]
    operators = pieces[1::2]
    followers = [*operators[1:], ""]
    return [_Joint(*parts) for parts in zip(commands, operators, commands[1:], followers, strict=False)]


def _without_operators(quoted: re.Match[str]) -> str:
    return re.sub(r"[|&;]", "_", quoted[0])


def _hides(joint: _Joint, command: str) -> bool:
    if joint.operator == "&":
        return not joint.right and not joint.following
    if joint.operator.startswith("|") and joint.operator != "||":
        return _pipe_hides(joint) and "pipefail" not in command and "PIPESTATUS" not in command
    if joint.operator == "&&" or _HOUSEKEEPING.match(joint.left):
        return False
    if joint.operator == "||":
        return bool(_ALWAYS_PASSES.match(joint.right)) and not _HANDLES_FAILURE.search(command)
    return _sequence_hides(joint, command)


def _pipe_hides(joint: _Joint) -> bool:
    """A pipe has the status of its last command. A search of a program's output can fail; a filter cannot."""
    if _TEST_RUNNER.search(joint.left):
        return bool(_FILTER.match(joint.right) or _SEARCH.match(joint.right))
    is_last = joint.following not in ("|", "|&")
    return is_last and bool(_FILTER.match(joint.right) or _ALWAYS_PASSES.match(joint.right))


def _sequence_hides(joint: _Joint, command: str) -> bool:
    if not joint.right or _ALWAYS_PASSES.match(joint.left):
        return False
    if _STOPS_AT_FAILURE.search(command) or _CONTROL_FLOW.search(command):
        return False
    if _ALWAYS_PASSES.match(joint.right) and not joint.following:
        return True
    return bool(_TEST_RUNNER.search(joint.left)) and not _HANDLES_FAILURE.search(command)
