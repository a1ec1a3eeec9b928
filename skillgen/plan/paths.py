"""The paths, folders and globs of a task: what they own, and when two may collide."""

import posixpath
import re
import unicodedata
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from functools import lru_cache
from itertools import chain
from typing import NamedTuple

LOCK_FILES = {
    "package.json": (
        "package-lock.json",
        "npm-shrinkwrap.json",
        "yarn.lock",
        "pnpm-lock.yaml",
        "bun.lock",
        "bun.lockb",
    ),
    "pyproject.toml": ("uv.lock", "poetry.lock", "pdm.lock", "pylock.toml"),
    "pipfile": ("Pipfile.lock",),
    "cargo.toml": ("Cargo.lock",),
    "go.mod": ("go.sum",),
    "gemfile": ("Gemfile.lock",),
    "composer.json": ("composer.lock",),
    "mix.exs": ("mix.lock",),
    "pubspec.yaml": ("pubspec.lock",),
    "deno.json": ("deno.lock",),
}
# A whole folder name in brackets, as in app/[id]/page.tsx, is a name and not a character class.
_WILDCARD = re.compile(r"[*?]|\{[^{}]*+\}|(?<=[^/])\[[^\[\]/]*+\]|\[[^\[\]/]*+\](?!/)")
_PLACE = re.compile(r"(?:(?::|#L)\d{1,9}(?:[-:]L?\d{1,9})?|::[\w:]{1,200})\Z")
_FILE_NAME = re.compile(r"[^/]\.[a-z][a-z0-9]*\Z")
# Elsewhere a .txt file is as likely to be a requirements list, a CMake script or a fixture.
_PROSE = (
    r"\.(?:md|markdown|mdx|rst|adoc|asciidoc)\Z"
    r"|(?:^|/)(?:readme|changelog|changes|news|licen[cs]e|copying|notice|authors|contributing)(?:\.txt)?\Z"
    r"|^docs?(?:/[^.]*+(?:(?<!requirements)\.txt)?)?\Z"
)
_WORDS_WITH_SLASH = r"w/|[A-Z]\w*/(?:Node|Next|Nuxt|Nest|Vue|React|Express|Three|Chart)\.js"
_AFTER_A_FOLDER = " `),.;:'\"，。、）"
_IN_TITLE = (
    r"(?a)(?<![\w./\\@~$:<>{}*\])-])"  # Not the tail of a URL, a package's name or a pattern.
    r"(?:\./)?\.?[\w-]++/(?:[\w.\[\]-]++/)*+"
    r"(?:[\w.-]*\.[a-z][a-z0-9]*+)?(?![\w/<{*(\[$-])"
)


def paths_in_title(title: str) -> list[str]:
    """The paths with a folder that a task's title names: `src/a.py` or `docs/`, but no URL, route or "and/or"."""
    if "/" not in title:
        return []
    title = title[:1000]
    paths = []
    for match in re.finditer(_IN_TITLE, title):
        is_placeholder = "..." in match[0] or title.startswith(("..", "…"), match.end())
        following = title[match.end() : match.end() + 1]
        opens_code = following == "`" and title.count("`", 0, match.end()) % 2 == 0
        is_slash_between_words = match[0].endswith("/") and (following not in _AFTER_A_FOLDER or opens_code)
        if not is_placeholder and not is_slash_between_words and not re.fullmatch(_WORDS_WITH_SLASH, match[0]):
            paths.append(normalise(match[0]))
    return list(dict.fromkeys(paths))


def is_named_by(path: str, name: str) -> bool:
    """Whether a name from a title is `path` or a folder above it. A title may leave out the first folders."""
    return f"/{_key(name).rstrip('/')}/" in f"/{_key(path)}/"


def normalise(path: str) -> str:
    """Forward slashes, no `./` and no suffix for a line or a symbol. A trailing slash stays."""
    path = _PLACE.sub("", path.replace("\\_\\_", "__").replace("\\", "/"))
    return posixpath.normpath(path) + ("/" if path.endswith("/") and path != "/" else "")


def is_forbidden(path: str, depth: int = 0) -> bool:
    """Whether a path leaves a repository whose top is `depth` folders up, or enters .git."""
    parts = path.casefold().split("/")
    is_absolute = bool(re.match(r"/|~(?:/|$)|[a-zA-Z]:/", path))
    return is_absolute or parts.count("..") > depth or ".git" in parts


def is_file(pattern: str) -> bool:
    """Whether a pattern plainly names one file."""
    return not _WILDCARD.search(pattern) and bool(_FILE_NAME.search(pattern.casefold()))


def is_prose(pattern: str) -> bool:
    """Whether a path, folder or glob holds only text for people to read."""
    return bool(re.search(_PROSE, pattern.casefold()))


def is_all_prose(patterns: Sequence[str]) -> bool:
    """Whether a task's files are known, and all prose."""
    return bool(patterns) and all(map(is_prose, patterns))


def fixed_part(pattern: str) -> str:
    """The path itself, or the folder in which a glob begins."""
    start, *rest = _WILDCARD.split(pattern)
    return posixpath.dirname(start) if rest else start


def is_manifest(path: str) -> bool:
    return posixpath.basename(path).casefold() in LOCK_FILES


def with_lock_files(patterns: Iterable[str]) -> list[str]:
    result = []
    for pattern in patterns:
        folder, name = posixpath.split(pattern)
        result += [pattern, *(posixpath.join(folder, lock) for lock in LOCK_FILES.get(name.casefold(), ()))]
    return result


def _key(path: str, exact_case: bool = False) -> str:
    composed = unicodedata.normalize("NFC", path)
    return composed if exact_case else composed.casefold()


@lru_cache(maxsize=4096)
def _spellings(pattern: str, exact_case: bool) -> tuple[str, ...]:
    """A pattern as fnmatch patterns: braces multiplied out, and `**/` also standing for no folder."""
    spellings = [_key(pattern, exact_case).rstrip("/")]
    for _ in range(4):
        spellings = [choice for spelling in spellings[:64] for choice in _first_braces_multiplied(spelling)]
    return tuple({*spellings, *(spelling.replace("**/", "") for spelling in spellings)})


def _first_braces_multiplied(pattern: str) -> list[str]:
    braces = re.search(r"\{([^{}]*+)\}", pattern)
    if not braces:
        return [pattern]
    return [pattern.replace(braces[0], choice.strip(), 1) for choice in braces[1].split(",")]


def owns(patterns: Iterable[str], path: str, *, exact_case: bool = False) -> bool:
    """Whether any pattern names `path` or a folder above it. As in git, `*` also crosses folders."""
    key = _key(path, exact_case)
    return any(_owns(pattern, key, exact_case) for pattern in patterns)


def _owns(pattern: str, key: str, exact_case: bool) -> bool:
    if pattern in (".", "./"):
        return not key.startswith("../")
    if f"{key}/".startswith(_key(pattern, exact_case).rstrip("/") + "/"):
        return True
    if not _WILDCARD.search(pattern):
        return False
    return any(fnmatchcase(key, form) or fnmatchcase(key, f"{form}/*") for form in _spellings(pattern, exact_case))


class Footprint(NamedTuple):
    """How every path that a pattern can own starts and ends."""

    start: str
    end: str
    literal: bool

    def overlaps(self, other: Footprint) -> bool:
        outer, inner = self, other
        if len(inner.start) < len(outer.start):
            outer, inner = inner, outer
        if not inner.start.startswith(outer.start):
            return False
        return outer.literal or inner.end.endswith(outer.end) or outer.end.endswith(inner.end)


def footprint(pattern: str) -> Footprint:
    key = _key(pattern)
    pieces = _WILDCARD.split(key)
    end = pieces[-1].lstrip("/") if _FILE_NAME.search(key) else ""
    if len(pieces) > 1:
        return Footprint(pieces[0], end, False)
    start = "" if key in (".", "./") else key.rstrip("/") + "/"
    return Footprint(start, end, True)


class Occupied:
    """The footprints in one wave, indexed by folder: only those above or below a footprint can overlap it."""

    def __init__(self) -> None:
        self.owner: dict[Footprint, str] = {}
        self._at: dict[str, list[Footprint]] = {}
        self._below: dict[str, list[Footprint]] = {}

    def add(self, added: Footprint, task: str) -> None:
        self.owner[added] = task
        *above, own = _folders(added.start)
        self._at.setdefault(own, []).append(added)
        for folder in above:
            self._below.setdefault(folder, []).append(added)

    def clash(self, wanted: Footprint) -> Footprint | None:
        folders = _folders(wanted.start)
        near = chain(*(self._at.get(folder, ()) for folder in folders), self._below.get(folders[-1], ()))
        return next(filter(wanted.overlaps, near), None)


def _folders(start: str) -> list[str]:
    return ["", *(start[: slash.end()] for slash in re.finditer("/", start[:4096]))]
