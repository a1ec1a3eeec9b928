"""Changing files on disk from one snapshot to another, with what they held saved first."""

import os
import shlex
import shutil
import time
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillgen.files import digest, draft_of
from skillgen.run.change import Change
from skillgen.run.core.state import Event, event

_TOP = '"$(git rev-parse --show-toplevel)"'


def _commit(change: Change, tree: str, message: str, *parents: str) -> str:
    identity = ("-c", "user.name=skillgen", "-c", "user.email=skillgen@localhost")
    links = (word for parent in parents if parent for word in ("-p", parent))
    return change.git(*identity, "commit-tree", "--no-gpg-sign", "-m", message, *links, tree)


def _ref(change: Change, name: str) -> str:
    return f"refs/skillgen/{change.slug}/{name}"


def keep_snapshot(change: Change, tree: str = "") -> None:
    """Add `tree` or the disk, and anything staged, to a chain of snapshots that git will not collect."""
    git, checkout = change.git, change.checkout
    ref = _ref(change, f"snapshots-{digest(git.folder, change.key)[:4]}")  # Worktrees share their refs.
    parents = [git("rev-parse", "-q", "--verify", ref, check=False)]
    if checkout.staged:
        shutil.copy2(git.folder / "index", index := git.scratch / "staged")
        parents.append(_commit(change, git("write-tree", index=index), "staged"))
    if raw := _unfiltered(change):
        parents.append(_commit(change, checkout.with_contents(checkout.tree, raw), "without git's filters"))
        stored = checkout.contents(list(raw))
        change.journal.append(event("kept", raw={f"{stored[path]} {path}": raw[path].split()[1] for path in raw}))
    git.raw("update-ref", ref, _commit(change, tree or checkout.tree, "snapshot", *parents), detach=True)


def _unfiltered(change: Change) -> dict[str, str]:
    """The true bytes of files that git stores otherwise: with other line ends, or through a filter that drops parts."""
    git, checkout = change.git, change.checkout
    paths = set(checkout.raw_diff(checkout.head, checkout.tree))
    if set(git("config", "--name-only", "--get-regexp", r"^filter\..*\.clean$", check=False).split()) - {
        "filter.lfs.clean"
    }:
        filtered = git.fields("ls-files", "-z", "--", ":(exclude,attr:!filter)", ":(exclude,attr:filter=lfs)")
        paths.update(map(git.in_project, filtered))
    stored = {
        path: entry
        for path, entry in checkout.contents(sorted(paths)).items()
        if entry.startswith("100")
        and path.isprintable()
        and (change.root / path).is_file()
        and (change.root / path).stat().st_size < 2**26
    }
    listing = os.fsencode("".join(f"./{git.in_repository(path)}\n" for path in stored))
    blobs = git("hash-object", "-w", "--no-filters", "--stdin-paths", input=listing).split() if stored else []
    return {
        path: f"{entry[:6]} {blob}"
        for (path, entry), blob in zip(stored.items(), blobs, strict=True)
        if blob not in entry
    }


def keep_difference(change: Change, name: str, tree: str, without: str) -> str:
    """A ref whose commit holds what `tree` has and `without` lacks."""
    ref = _ref(change, f"{name}-{tree[:7]}")
    commit = _commit(change, tree, f"set aside: {name}", _commit(change, without, "without it"))
    change.git.raw("update-ref", ref, commit, detach=True)
    return ref


def restore_command(ref: str) -> str:
    return f"git diff-tree -p --binary {shlex.quote(ref)}~ {shlex.quote(ref)} -- :/ | git -C {_TOP} apply"


def move(change: Change, paths: Sequence[str], tree: str, save: str, events: Sequence[Event] = ()) -> str:
    """Give `paths` the content that they have in `tree`. Returns the ref that holds what they had, if it is kept."""
    checkout = change.checkout
    changes = checkout.raw_diff(checkout.tree, tree)
    contents = {path: changes[path].new for path in paths if path in changes}
    ref = ""
    if contents:
        tree = checkout.with_contents(checkout.tree, contents)
        if save:
            ref = keep_difference(change, save, checkout.tree, tree)
        else:
            keep_snapshot(change)
    # What a worker staged goes with its files.
    wave = change.state.wave
    unstage = sorted({*checkout.staged} & {*paths} - {*wave.staged}) if wave else []
    begun = (
        [event("began", what="move", source=checkout.tree, target=tree, saved=ref, unstage=unstage)] if contents else []
    )
    change.journal.append(*begun, *({**each, "saved": ref} if "saved" in each else each for each in events))
    if contents:
        finish_move(change, change.state.intents["move"])
    return ref


def finish_move(change: Change, intent: Event) -> None:
    """Safe to repeat. A file that is no longer as the move found it has been moved already, or edited since."""
    checkout, root = change.checkout, change.root
    checkout.forget()
    touched = checkout.raw_diff(intent["source"], checkout.tree)
    changes = {
        path: each.new
        for path, each in checkout.raw_diff(intent["source"], intent["target"]).items()
        if path not in touched
        and not (each.old + each.new).startswith("160000")  # Never a submodule,
        and (each.old or not checkout.is_file(path))  # nor an ignored file, which no snapshot holds.
    }
    folder = change.git.scratch / os.urandom(4).hex()
    checkout.export(intent["target"], [path for path, content in changes.items() if content], folder)
    for path, content in sorted(changes.items(), key=lambda row: bool(row[1])):
        if content:
            source = folder / change.git.in_repository(path)
            if blob := change.state.raw.get(f"{content} {path}"):
                source.write_bytes(change.git.raw("cat-file", "blob", blob))
            _replace(source, root / path)
        else:
            (root / path).unlink(missing_ok=True)
            with suppress(OSError):
                for parent in Path(path).parents[:-1]:
                    (root / parent).rmdir()
    change.git.reset(intent["unstage"])
    checkout.start_afresh()
    change.journal.append(event("ended", what="move"))


def _replace(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    if target.is_dir() and not target.is_symlink():  # Only ignored files are left in it, and those are never deleted.
        target.rename(target.with_name(f"{target.name}.ignored-{os.urandom(2).hex()}"))
    if target.is_file() and (old := target.lstat()).st_size == source.lstat().st_size:
        # Caches such as Python's know a file by its size and the second that it was written in.
        time.sleep(max(0.0, min(1.1, int(old.st_mtime) + 1.02 - time.time())))
    draft = draft_of(target)
    draft.unlink(missing_ok=True)
    shutil.copy(source, draft, follow_symlinks=False)
    if target.is_file() and not target.is_symlink() and not draft.is_symlink():  # git knows only the x bits.
        mode = target.stat().st_mode
        draft.chmod(mode & ~0o111 | draft.stat().st_mode & (mode & 0o444) >> 2)
    draft.replace(target)
