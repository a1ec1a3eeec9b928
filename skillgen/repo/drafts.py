"""The files of a trial's commit, beyond the work: its ticks, its record and, if it is spoiled, its rubbish."""

from collections.abc import Iterable

from skillgen.engine.facts import Fact, Landed
from skillgen.engine.work import Entry, Trial
from skillgen.errors import SkillgenError
from skillgen.plan.edit import set_boxes
from skillgen.plan.model import Plan
from skillgen.plan.paths import is_manifest, is_prose, owns
from skillgen.repo.change import Change
from skillgen.repo.store import Store

_RUBBISH = b"skillgen spoiled this file ) to see } whether ] the checks ' notice \"\n"
_SOURCES = (
    *(".py", ".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".vue", ".svelte", ".rs", ".go", ".java", ".kt", ".scala"),
    *(".rb", ".php", ".cs", ".swift", ".c", ".cc", ".cpp", ".h", ".ex", ".dart", ".lua", ".pl", ".hs", ".zig"),
)
# Spoiling these would stop a check from starting, which shows nothing about where it looks.
_TOOLING = ("*.config.*", "**/setup.py", "**/noxfile.py", "**/manage.py", "**/build.rs", "**/.*", "**/Makefile")
_MOST_SPOILED = 500


def files_of(change: Change, store: Store, plan: Plan, trial: Trial) -> dict[str, Entry]:
    files = dict(trial.files)
    if trial.ticks:
        files |= plan_with(change, store, trial.tip, set_boxes(plan, tick=set(trial.ticks)))
        files |= record_with(change, store, [*change.record.pending(change.journal), Landed("wave", id="draft")])
    if trial.spoiled:
        files |= dict.fromkeys(_sources(change, store, trial), store.write("rubbish", _RUBBISH))
    return files


def plan_with(change: Change, store: Store, tip: str, text: str) -> dict[str, Entry]:
    path = change.layout.plan
    if change.plan_file.is_symlink():
        raise SkillgenError(f"{path} is a link, so no tick can be committed in it; make it a real file")
    is_executable = change.plan_file.stat().st_mode & 0o100
    like = store.entries(tip, [path])[path] if is_executable else ""
    return {path: store.write(path, text.encode(), like)}


def record_with(change: Change, store: Store, facts: Iterable[Fact], path: str = "") -> dict[str, Entry]:
    path = path or change.layout.record
    return {path: store.write(path, change.record.text(facts))}


def _sources(change: Change, store: Store, trial: Trial) -> list[str]:
    """The work's own files, then the project's code. Tests stay whole, so that it is the code which they must see."""
    code = [path for path, entry in store.under(trial.tip, ["."]).items() if path.endswith(_SOURCES)]
    spared = [*change.layout.own, change.layout.config, *change.config.test_files, *_TOOLING]
    found = []
    for path in dict.fromkeys([*trial.files, *code]):
        is_file = trial.files.get(path, "100644").startswith("100")
        if is_file and not is_manifest(path) and not is_prose(path) and not owns(spared, path):
            found.append(path)
        if len(found) == _MOST_SPOILED:
            break
    return found
