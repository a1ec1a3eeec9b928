"""Carrying out what the core decides. Each effect journals its intent first, so that a kill can be recovered from."""

from collections.abc import Iterable, Mapping
from posixpath import splitext

from skillgen.errors import SkillgenError
from skillgen.files import digest, write_atomic
from skillgen.plan.edit import append_tasks, set_boxes
from skillgen.plan.paths import owns, with_lock_files
from skillgen.repo.shell import run_command
from skillgen.run import moves, transaction
from skillgen.run.change import Change
from skillgen.run.core.debt import owed
from skillgen.run.core.ownership import on_disk, owner
from skillgen.run.core.progress import terms
from skillgen.run.core.state import Event, event
from skillgen.run.core.steps import HOOK, Append, Commit, Dispatch, Effect, Move, Run
from skillgen.run.situation import situation


def perform(change: Change, effect: Effect) -> None:
    if isinstance(effect, Run | Commit) or (isinstance(effect, Dispatch) and "wave" in effect.event):
        require_no_rival(change)
    match effect:
        case Append(events):
            change.journal.append(*events)
        case Dispatch(dispatched):
            if "wave" in dispatched:
                _require_committable(change, [file for unit in dispatched["units"] for file in unit["files"]])
                moves.keep_snapshot(change)
            change.journal.append(dispatched)
        case Run():
            _run(change, effect)
        case Move(paths, tree, save, events):
            moves.move(change, paths, tree, save, events)
        case Commit(message, paths, tick, committed):
            if sum(each.get("what") == "verdicts" for each in change.journal.fresh) > 1:
                raise SkillgenError(f"a hook changes {change.own[0]} after every commit; make it leave that alone")
            before = change.checkout.tree
            draft = transaction.Draft(paths, tick)
            transaction.commit(change, draft, message, committed, checked=committed["what"] == "wave")
            _keep_results(change, before)


def recover(change: Change) -> None:
    """Finish, or take back, whatever was begun."""
    intents = change.state.intents
    if "move" in intents:
        moves.finish_move(change, intents["move"])
    if "hook" in intents:
        transaction.finish_hook(change, intents["hook"], at_once=False)
    if "commit" in intents:
        transaction.finish_commit(change, intents["commit"])
    if rewrite := intents.get("rewrite"):  # A rollback or an archive that reached no commit.
        touched = change.checkout.raw_diff(rewrite["target"], change.checkout.tree)
        paths = [path for path in rewrite["paths"] if path not in touched or path == rewrite["record"]]
        moves.move(change, paths, rewrite["source"], "", [event("ended", what="rewrite")])
    if "keep" in intents:
        moves.keep_snapshot(change, intents["keep"]["tree"])
        change.journal.append(event("ended", what="keep"))
    if "run" in intents:
        _account_for_run(change, intents["run"]["tree"], {}, trusted=False)
    if "edit" in intents:
        _edit_plan(change, intents["edit"])


def _edit_plan(change: Change, intent: Event) -> None:
    plan, before = change.plan, change.checkout.tree
    if tasks := {id: lines for id, lines in intent.get("append", {}).items() if id not in plan.by_id}:
        write_atomic(change.plan_file, append_tasks(plan, "Follow-up", tasks))
    elif all(terms(plan, id) == then for id, then in intent.get("terms", {}).items()):
        write_atomic(change.plan_file, set_boxes(plan, tick=intent.get("tick", ()), untick=intent.get("untick", ())))
    change.journal.append(event("ended", what="edit"))
    _keep_results(change, before)


def _keep_results(change: Change, before: str) -> None:
    """Our own ticks and record do not make it necessary to run the checks again."""
    checkout = change.checkout
    checkout.forget()
    if before in change.state.results and checkout.raw_diff(before, checkout.tree).keys() <= {
        change.plan_path,
        change.record_path,
    }:
        change.journal.append(event("rewrote", tree=checkout.tree, was=before, same=True, residue={}, made=[]))


def require_no_rival(change: Change) -> None:
    """One wave is open in a checkout."""
    marker, mine = change.git.ours / "last-wave", change.git.in_repository(change.plan_path)
    other = marker.read_text("utf-8") if marker.exists() else ""
    if other != mine:
        if (plan := change.git.top / other).is_file() and (rival := Change(str(plan))).state.wave:
            raise SkillgenError(f"{rival.name} has a wave open here; finish it with `{rival.again()}`, or roll it back")
        write_atomic(marker, mine)


def _require_committable(change: Change, files: Iterable[str]) -> None:
    if not change.git("ls-files", "--", change.git.in_repository(change.plan_path), index=change.checkout.index):
        raise SkillgenError(f"git ignores {change.plan_path}, so no tick can be committed; take it out of .gitignore")
    for file in files:
        folders = [folder for folder in (change.root / file / "x").parents if change.git.top in folder.parents]
        if any((folder / ".git").exists() for folder in folders) and ".." not in file:
            raise SkillgenError(
                f"{file} is in a submodule, which a wave cannot commit; do that task by hand and tick it"
            )


def _run(change: Change, run: Run) -> None:
    checkout, state = change.checkout, change.state
    tree = checkout.tree
    times = _times(change, checkout.raw_diff(state.wave.tree, tree) if state.wave else ())
    change.journal.append(event("began", what="run", tree=tree))
    for command in run.commands:
        log = change.desk_file(f"{digest(tree, command)[:8]}.log")
        if command.startswith(HOOK):
            code, timed_out = transaction.pre_commit(change, transaction.Draft(run.paths, run.tick), log)
        else:
            code, timed_out = run_command(command, change.root, log, change.config.caps.command_seconds)
        events = [event("ran", tree=tree, command=command, exit=code, timed_out=timed_out, log=change.relative(log))]
        if not code and not command.startswith(HOOK) and state.results.get(tree, {}).get(command):
            events.append(owed(change.name, "P2", f"`{command}` is flaky: it failed, then passed on the same files"))
        change.journal.append(*events)
        if code:
            break
    _account_for_run(change, tree, times, trusted=True, hook=run.commands[0].startswith(HOOK))


def _times(change: Change, paths: Iterable[str]) -> dict[str, int]:
    return {path: (change.root / path).lstat().st_mtime_ns for path in paths if change.checkout.exists(path)}


def _account_for_run(
    change: Change, before: str, times: Mapping[str, int], *, trusted: bool, hook: bool = False
) -> None:
    """Sort what the commands wrote into changes to a task's work, which must be checked again, and residue."""
    checkout, state = change.checkout, change.state
    checkout.forget()
    now = situation(change)
    units = on_disk(state.wave) if state.wave else []
    named = set(with_lock_files(file for unit in units for file in unit.files))
    changes = {path: each for path, each in checkout.diff(before, checkout.tree).items() if path != change.record_path}
    events = [event("ended", what="run")]
    if changes.pop(change.plan_path, None) and hook:  # A formatter; a box that it ticked is still asked about.
        events.append(event("rebased", wave={"words": now.words}))
    since = checkout.raw_diff(state.wave.tree, checkout.tree) if state.wave else {}
    ours = state.made & {path for path, each in checkout.raw_diff(checkout.head, checkout.tree).items() if not each.old}
    # In a folder that a unit names, a new file of the same kind as its work is built from that work.
    kinds = {splitext(path)[1] for path, each in since.items() if each.old or path in times} - {""}
    folders = [file for unit in units for file in unit.files]
    new = [path for path, each in changes.items() if not each.old]
    built = {path for path in new if splitext(path)[1] in kinds and owns(folders, path) and path not in state.made}
    made = sorted({*new, *ours.intersection(changes)} - named - built)
    unowned = [path for path in changes if not owner(now, units, path)]
    # A file that was there before may have been edited meanwhile. That stays a stray, and is asked about.
    known = [
        path
        for path in unowned
        if not state.wave
        or (path in state.residue and (path not in times or state.residue[path] == changes[path].old))
        or (hook and owns(change.own, path))
    ]
    residue = {path: changes[path].new for path in (*made, *known)}
    same = changes.keys() <= {*made, *unowned}
    # A worker ran the same commands, so their output may have been there already, byte for byte.
    for path, time in _times(change, times.keys() & since.keys() & ours).items():
        if time != times[path]:
            residue[path] = since[path].new
    if residue or before != checkout.tree:
        events.append(
            event("rewrote", tree=checkout.tree, was=before, same=same and trusted, residue=residue, made=made)
        )
    change.journal.append(*events)
