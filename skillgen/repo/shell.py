"""Running the project's commands: with a time limit, and never outliving the helper."""

import os
import shutil
import subprocess
import sys
import time
from collections.abc import Mapping
from pathlib import Path

TIMED_OUT = 124

# The command leads its own process group. Beside it waits a watcher on a pipe that only the helper holds open:
# when the helper closes it, or dies in any way, the watcher kills the whole group.
_WATCHED = 'exec 3<&0 </dev/null; ( (read -r _ <&3; kill -s KILL 0) >/dev/null 2>&1 & ); exec 3<&-; exec "$@"'
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_PREFIX", "GIT_COMMON_DIR", "GIT_NAMESPACE")


def environment(**more: str) -> dict[str, str]:
    """Ours, without what a git hook that started us would have set."""
    return {key: value for key, value in os.environ.items() if key not in _REPOSITORY_VARIABLES} | more


def run_command(
    command: str | list[str], folder: Path, log: Path, seconds: int, variables: Mapping[str, str] | None = None
) -> tuple[int, bool]:
    """Run a shell command, or a program with arguments, into `log`. Returns its exit code and whether time ran out."""
    label = command if isinstance(command, str) else " ".join(command)
    if sys.platform != "win32":
        shell = shutil.which("bash") or "sh"  # Workers try a command in bash, so it should mean the same here.
        command = ["sh", "-c", _WATCHED, "sh", *([shell, "-c", command] if isinstance(command, str) else command)]
    started = time.monotonic()
    with log.open("wb") as output:
        process = subprocess.Popen(
            command,
            shell=isinstance(command, str),
            cwd=folder,
            env=environment(**(variables or {})),
            stdin=subprocess.DEVNULL if sys.platform == "win32" else subprocess.PIPE,
            stdout=output,
            stderr=subprocess.STDOUT,
            start_new_session=True,
        )
    try:
        while (elapsed := time.monotonic() - started) < seconds:
            try:
                return process.wait(0.5), False
            except subprocess.TimeoutExpired:
                _progress(f"{elapsed:3.0f}s  {' '.join(label.split())[:70]}")
        return TIMED_OUT, True
    finally:
        _progress("")
        _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/F", "/T", "/PID", str(process.pid)], capture_output=True)
    elif process.stdin:
        try:
            os.killpg(process.pid, 9)
        except ProcessLookupError, PermissionError:
            process.kill()
        process.stdin.close()
    process.wait()


def _progress(line: str) -> None:
    if sys.stderr.isatty() and "--json" not in sys.argv:
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)


def tail(log: Path, size: int = 3000) -> str:
    """The end of a log, or nothing if it has been deleted."""
    if not log.is_file():
        return ""
    with log.open("rb") as file:
        file.seek(max(0, log.stat().st_size - size))
        return file.read().decode(errors="replace").strip()
