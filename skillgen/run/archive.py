"""Closing a change: our gates, then OpenSpec's merge, in one commit."""

import os
from collections.abc import Iterator
from pathlib import Path

from skillgen.errors import SkillgenError
from skillgen.openspec import cli as openspec
from skillgen.plan.specs import delta_requirements
from skillgen.rules import PLAN, RECORD, ROLES
from skillgen.run.change import Change
from skillgen.run.core import debt
from skillgen.run.core.closing import standings
from skillgen.run.core.ownership import leftovers
from skillgen.run.core.state import event
from skillgen.run.core.steps import Situation, some
from skillgen.run.documents import altered, base_digest, main_spec, spec_as_proposed
from skillgen.run.effects import recover, require_no_rival
from skillgen.run.rewrite import rewrite
from skillgen.run.situation import situation
from skillgen.run.transaction import Draft


def archive(change: Change, override: str | None) -> str:
    if override is not None and not override.strip():
        raise SkillgenError("--override needs the user's reason, which is recorded")
    with change.lock():
        recover(change)
        last = change.state.shared[-1] if change.state.shared else {}
        if last.get("what") != "archive" or change.plan_file.exists():  # Else only the clearing up is left.
            _archive(change, override)
        destination = change.state.shared[-1]["folder"]
        for path in [each for each in change.folder.rglob("*") if not each.is_dir()]:  # What git ignores is still here.
            os.renames(path, change.root / destination / path.relative_to(change.folder))
        for folder, _, _ in os.walk(change.folder, topdown=False):
            os.rmdir(folder)
        change.journal.path.unlink()  # The archived record holds it all, and the name is free again.
    done = f"Archived {change.name} as {destination}, and committed on {change.checkout.branch}; nothing is pushed."
    done += "".join(f"\nOverridden: {reason}" for reason in change.state.shared[-1].get("overridden", ()))
    return done + debt.listing(change.state.shared, change.helper)


def _archive(change: Change, override: str | None) -> None:
    now, checkout = situation(change), change.checkout
    if not change.in_openspec:
        raise SkillgenError(f"{change.plan_path} is not in openspec/changes/, so OpenSpec cannot archive it")
    if change.state.wave:
        raise SkillgenError(f"a wave of {change.name} is open; finish it first: {change.again()}")
    require_no_rival(change)
    reasons = [*_unfinished(change, now), *_overwritten(change)]
    try:
        destination, contents, objections = _rehearse(change)
    except SkillgenError as error:
        error.args = ("\n".join([str(error), *(f"Also, {reason}" for reason in reasons)]),)
        raise
    reasons += objections
    if reasons and not override:
        advice = f"If the user wants it all the same: {change.command('archive', '--override', repr('their reason'))}"
        raise SkillgenError("\n- ".join([f"{change.name} was not archived:", *reasons]) + f"\n{advice}")
    record = f"{destination}/{RECORD}"
    contents[record] = checkout.store(record, change.journal.record())
    committed = event("committed", what="archive", folder=destination)
    committed |= {"override": override, "overridden": reasons} if reasons else {}
    rewrite(change, contents, Draft(leftovers(now), record_path=record), "archive", committed)


def _rehearse(change: Change) -> tuple[str, dict[str, str], list[str]]:
    """Where OpenSpec puts the change, the files that result, and what speaks against them."""
    openspec.require_version(change.root)
    checkout, copy = change.checkout, change.git.scratch / "rehearsal"
    rehearsal = openspec.rehearse(change.root, change.name, copy)
    destination = rehearsal.destination
    if rehearsal.errors:
        raise SkillgenError("\n- ".join(["OpenSpec cannot archive it; correct the delta specs:", *rehearsal.errors]))
    if (change.root / destination).exists():
        raise SkillgenError(f"{destination} already exists; rename it or this change")
    contents = _result(change, copy, destination)
    objections = [f"OpenSpec warns: {warning}" for warning in rehearsal.warnings]
    if change.git("check-ignore", change.git.in_repository(f"{destination}/{PLAN}"), check=False):
        objections.append(f"git ignores {destination}, so the documents would leave the repository")
    dirty = {*checkout.raw_diff(checkout.head, checkout.tree), *checkout.staged}
    if edits := sorted(path for path in dirty.intersection(contents) if path.startswith("openspec/specs/")):
        objections.append(f"the commit would include uncommitted edits to {some(edits)}; commit those first")
    return destination, contents, objections


def _unfinished(change: Change, now: Situation) -> Iterator[str]:
    if now.plan.open:
        yield f"tasks are open: {some([task.id for task in now.plan.open])}; run {change.again()}"
        return
    if undone := now.reset_away():
        yield f"the commit of {some(undone)} was undone; run {change.again()}"
    if checks := [str(box.line) for box in now.plan.boxes if box.kind == "check" and not box.done]:
        yield f"checks are open under finished tasks, on line {some(checks)} of {now.plan_path}"
    for role, standing in standings(now)[1].items():
        if standing != "passed":
            yield f"the {ROLES[role].gate} gate has not passed on the present files; run {change.again()}"


def _overwritten(change: Change) -> Iterator[str]:
    for key, requirement in altered(delta_requirements(change.folder)).items():
        base = change.state.bases.get(key) or base_digest(spec_as_proposed(change, requirement), requirement)
        if base != base_digest(main_spec(change, requirement), requirement):
            spec = f"openspec/specs/{requirement.capability}/spec.md"
            yield f'"{key}" was edited in {spec} since the proposal, and the delta would overwrite that edit'


def _result(change: Change, copy: Path, destination: str) -> dict[str, str]:
    """What the rehearsal did, as entries for a tree. Moved files keep their content; OpenSpec wrote only specs."""
    checkout = change.checkout
    entries = checkout.entries(checkout.tree)
    contents: dict[str, str] = {}
    for path, entry in entries.items():
        if path.startswith(change.own[0]):
            contents |= {path: "", f"{destination}/{path.removeprefix(change.own[0])}": entry}
        elif path.startswith("openspec/specs/") and not (copy / path).exists():
            contents[path] = ""
    for file in copy.glob("openspec/specs/**/*.md"):
        path = file.relative_to(copy).as_posix()
        if not checkout.exists(path) or (change.root / path).read_bytes() != file.read_bytes():
            if (change.root / path).resolve() != change.root / path:
                raise SkillgenError(
                    f"{path} is reached through a link, which archive does not follow; make it a real file"
                )
            contents[path] = checkout.store(path, file.read_bytes(), entries.get(path, ""))
    return contents
