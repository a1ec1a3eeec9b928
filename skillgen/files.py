"""Small file helpers shared by the pack and the run."""

import os
from pathlib import Path


def resource(name: str) -> str:
    """A file under templates/ or schemas/, from a checkout, a wheel or the vendored zip alike."""
    from pkgutil import get_data

    return (get_data("skillgen", name) or b"").decode().replace("\r\n", "\n")


def cache_folder() -> Path:
    """Where skillgen keeps what it can make again. It may not exist yet, and may not be writable."""
    chosen = os.environ.get("XDG_CACHE_HOME", "")
    if os.path.isabs(chosen):
        return Path(chosen, "skillgen")
    if os.name == "nt" and "LOCALAPPDATA" in os.environ:
        return Path(os.environ["LOCALAPPDATA"], "skillgen")
    return Path(os.path.expanduser("~"), ".cache", "skillgen")


def digest(*parts: object) -> str:
    from hashlib import sha256

    return sha256("\0".join(map(str, parts)).encode(errors="surrogatepass")).hexdigest()[:16]


def content_mark(content: bytes | None) -> str | None:
    """A digest that ignores the line ends of text, since git may check it out with either."""
    if content is None:
        return None
    return digest((content if b"\0" in content else content.replace(b"\r\n", b"\n")).decode("latin-1"))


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
