"""Small helpers for files, and for their names in commands."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING, cast
lazy import json
lazy from hashlib import sha256

lazy from skillgen.launcher.cache import cache_path

if TYPE_CHECKING:
    from importlib.abc import FileLoader

_BARE = re.compile(r"--?[\w-]+|--|(?!-)[\w./:=+%-]+")
_SINGLE_QUOTES = "'‘’‚‛"  # PowerShell takes the curly ones as quotes too.
_SPECIAL_IN_DOUBLE_QUOTES = re.compile(r'["“”„$`\\!]')


def quoted(text: str) -> str:
    """`text` as one argument of a command that we print, spelt so that sh and PowerShell read it alike."""
    if _BARE.fullmatch(text):
        return text
    if not any(quote in text for quote in _SINGLE_QUOTES):
        return f"'{text}'"
    if not _SPECIAL_IN_DOUBLE_QUOTES.search(text):
        return f'"{text}"'
    # Both shells join quoted pieces into one word, though PowerShell does so only after a bare start.
    bare_start = re.match(r"\.?[\w/]+", text)
    start = bare_start[0] if bare_start else ""
    pieces = re.findall(f"[{_SINGLE_QUOTES}]+|[^{_SINGLE_QUOTES}]+", text.removeprefix(start))
    return start + "".join(f'"{piece}"' if piece[0] in _SINGLE_QUOTES else f"'{piece}'" for piece in pieces)


def data_folder() -> Path:
    """What holds templates/, schemas/ and examples/: the package in a wheel, or else its parent."""
    package = Path(__file__).parent
    return package if (package / "templates").is_dir() else package.parent


def resource(name: str) -> str:
    """The text of a file under templates/ or schemas/."""
    loader = cast("FileLoader", __spec__.loader)  # Unlike `open`, it can read from the vendored zip.
    return loader.get_data(str(data_folder() / name)).decode().replace("\r\n", "\n")


def cache_folder() -> Path:
    """Where skillgen keeps what it can make again. It may not exist yet, and may not be writable."""
    return Path(cache_path())


def digest(*parts: object) -> str:
    return sha256("\0".join(map(str, parts)).encode(errors="surrogatepass")).hexdigest()[:16]


def fingerprint(*parts: object) -> str:
    """A digest of canonical JSON, which is the same under every version of Python."""
    return sha256(json.dumps(parts, sort_keys=True, separators=(",", ":")).encode()).hexdigest()[:16]


def content_mark(content: bytes | None) -> str | None:
    """A digest that ignores the line ends of text, since git may check it out with either."""
    if content is None:
        return None
    is_text = b"\0" not in content
    if is_text:
        content = content.replace(b"\r\n", b"\n")
    return digest(content.decode("latin-1"))


def write_atomic(path: Path, content: str | bytes) -> None:
    """Replace a file whole or not at all. It keeps its mode, and a link keeps pointing at it."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft_of(path)
    try:
        with draft.open("wb") as file:
            file.write(content.encode(errors="replace") if isinstance(content, str) else content)
            file.flush()
            os.fsync(file.fileno())
        if path.exists():
            draft.chmod(path.stat().st_mode)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def draft_of(path: Path) -> Path:
    """Where a file is written before it takes its place. The next write reuses what a crash left there."""
    return path.with_name(f".{path.name}.skillgen-draft")
