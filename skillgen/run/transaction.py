"""The one commit transaction, for waves, verdicts, rollback and archive.

`git commit` is not used: killed inside a hook, it can leave the user's edits in the hook's stash. Here hooks see a
private index in which nothing looks unstaged, and the real index and the ticks on disk follow the branch's move.
"""

import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.files import write_atomic
from skillgen.plan.edit import set_boxes
from skillgen.plan.paths import owns
from skillgen.repo.shell import environment, run_command, tail
from skillgen.run import moves
from skillgen.run.change import Change
from skillgen.run.checkout import TRAILER
from skillgen.run.core.state import Event, event
from skillgen.run.journal import stamp


@dataclass(frozen=True)
class Draft:
    """A commit of `paths` as the disk has them, with the record and these changes to the plan's boxes."""

    paths: Sequence[str]
    tick: Sequence[str] = ()
    untick: Sequence[str] = ()
    record_path: str = ""  # Where the record goes, if the change folder has moved.

    def record(self, change: Change) -> str:
        return self.record_path or change.record_path

    def left_out(self, change: Change) -> dict[str, str]:
        """Each other path that differs on disk, with HEAD's content for it."""
        checkout, included = change.checkout, set(self.paths)
        changes = checkout.raw_diff(checkout.head, checkout.tree)
        return {path: each.old for path, each in changes.items() if path not in included}


def stage(change: Change, draft: Draft, *events: Event) -> tuple[Path, str]:
    """A private index that holds the commit, and its tree."""
    checkout, git = change.checkout, change.git
    contents = draft.left_out(change)
    record = draft.record(change)
    contents[record] = checkout.store(record, change.journal.record(*events))
    if draft.tick or draft.untick:
        text = set_boxes(change.plan, tick=set(draft.tick), untick=set(draft.untick)).encode()
        mode = git("ls-files", "--stage", "--", git.in_repository(change.plan_path), index=checkout.index)
        contents[change.plan_path] = checkout.store(change.plan_path, text, mode)
    shutil.copy2(checkout.index, index := git.scratch / "commit")
    checkout.put(index, contents)
    unlike_disk = git.listing(path for path, content in contents.items() if content)
    git("update-index", "--assume-unchanged", "-z", "--stdin", input=unlike_disk, index=index)
    return index, git("write-tree", index=index)


def run_hook(change: Change, name: str, index: Path, log: Path, *arguments: str) -> tuple[int, bool]:
    command = ["git", "hook", "run", "--ignore-missing", name, "--", *arguments]
    variables = {"GIT_INDEX_FILE": str(index), "GIT_EDITOR": ":"}
    return run_command(command, change.git.top, log, change.config.caps.command_seconds, environment(**variables))


def pre_commit(change: Change, draft: Draft, log: Path) -> tuple[int, bool]:
    """Whatever the hook stages is dropped with the index; what it writes on disk is seen by the next snapshot."""
    change.git.require_version()
    checkout, record = change.checkout, draft.record(change)
    write_atomic(change.root / record, change.journal.record())
    index, tree = stage(change, draft)
    if hidden := {path: old for path, old in draft.left_out(change).items() if old and path != record}:
        moves.keep_snapshot(change)
        change.journal.append(event("began", what="hook", tree=checkout.tree, hidden=hidden))
    result = run_hook(change, "pre-commit", index, log)
    if hidden:
        finish_hook(change, change.state.intents["hook"], at_once=True)
    staged = checkout.raw_diff(tree, change.git("write-tree", index=index))
    if added := [path for path in staged if path not in draft.paths and not owns(change.own, path)]:
        change.journal.append(event("refused", paths=added))
    return result


def finish_hook(change: Change, intent: Event, *, at_once: bool) -> None:
    """A hook that stashes and resets does not see the edits that were hidden from it, so they are put back here.

    After a kill, the user may have dropped them on purpose, so they are only offered.
    """
    checkout, ended = change.checkout, event("ended", what="hook")
    checkout.forget()
    changes = checkout.raw_diff(intent["tree"], checkout.tree)
    edits = {path: each.old for path, each in changes.items() if intent["hidden"].get(path) == each.new}
    if edits and not at_once:
        saved = moves.keep_difference(change, "hook", checkout.with_contents(checkout.tree, edits), checkout.tree)
        change.journal.append(ended | {"saved": saved, "paths": list(edits)})
    else:
        moves.move(change, list(edits), intent["tree"], "", [ended])


def commit(change: Change, draft: Draft, message: str, committed: Event, *, checked: bool = False) -> None:
    """With `checked`, the pre-commit hook has already passed on this content."""
    git, checkout = change.git, change.checkout
    git.require_version()
    log = change.desk_file("hook.log")
    if not checked and checkout.hooked:
        _pass_pre_commit(change, draft, log)
    committed = stamp(committed)
    index, tree = stage(change, draft, committed)
    text = git.scratch / "COMMIT_EDITMSG"
    text.write_bytes(f"{message.replace('{change}', change.name)}\n\n{TRAILER}: {committed['id']}\n".encode())
    for hook, *arguments in (("prepare-commit-msg", str(text), "message"), ("commit-msg", str(text))):
        if run_hook(change, hook, index, log, *arguments)[0]:
            raise _rejection(hook, log, "change `commits` in skillgen.yaml to suit it")
    sign = ["-S"] if git("config", "--type=bool", "commit.gpgsign", check=False) == "true" else []
    words = git.raw("stripspace", input=text.read_bytes())
    head = checkout.head
    new = git("commit-tree", *sign, "-p", head, tree, input=words)
    change.journal.append(event("began", what="commit", commit=new, parent=head, event=committed, draft=vars(draft)))
    try:
        git.raw(
            "update-ref",
            "-m",
            f"commit: {message.splitlines()[0]}",
            f"refs/heads/{checkout.branch}",
            new,
            head,
            detach=True,
        )
    finally:
        finish_commit(change, change.state.intents["commit"])
    run_hook(change, "post-commit", index, log)
    checkout.forget()


def _pass_pre_commit(change: Change, draft: Draft, log: Path) -> None:
    for _ in range(3):  # A formatter fails once, having made its changes.
        before = change.checkout.contents(draft.paths)
        code, _ = pre_commit(change, draft, log)
        change.checkout.forget()
        if not code and change.checkout.contents(draft.paths) == before:
            return
    raise _rejection("pre-commit", log, "put that right")


def _rejection(hook: str, log: Path, fix: str) -> SkillgenError:
    return SkillgenError(
        f"the {hook} hook rejected the commit:\n{tail(log, 1200)}\nNothing is lost; {fix}, and run this again"
    )


def finish_commit(change: Change, intent: Event) -> None:
    """Safe to repeat. If the branch did move, bring the disk, the real index and the journal into line with it."""
    git, draft, committed = change.git, Draft(**intent["draft"]), intent["event"]
    change.checkout.forget()
    since = ("rev-list", f"{intent['parent']}..HEAD")
    # The trailer finds a commit that was amended or rebased after a crash.
    if intent["commit"] not in git(*since) and not git(*since, f"--grep={TRAILER}: {committed['id']}"):
        change.journal.append(event("ended", what="commit"))
        return
    if draft.tick or draft.untick:
        write_atomic(change.plan_file, set_boxes(change.plan, tick=set(draft.tick), untick=set(draft.untick)))
    record = draft.record(change)
    write_atomic(change.root / record, change.journal.record(committed))
    git.reset({*draft.paths, record, change.plan_path})
    ended = [event("ended", what=what) for what in ("commit", "rewrite")]
    if committed["what"] in ("wave", "withdrawal"):
        ended.append(event("closed"))
    change.journal.append(committed, *ended)
