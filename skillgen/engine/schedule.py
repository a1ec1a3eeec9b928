"""Which tasks start now. In chat that is the next wave; under `run`, whatever is ready for the free slots."""

from collections.abc import Collection, Mapping, Sequence

from skillgen.engine import preflight, questions
from skillgen.engine.events import Assignment, Job, Shown
from skillgen.engine.ownership import is_disowned, overlap, still_disowned, users_edits
from skillgen.engine.progress import is_blocked
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Chore, Dispatch, Step
from skillgen.engine.units import Unit
from skillgen.errors import SkillgenError, nearest
from skillgen.plan.model import Box, Plan
from skillgen.plan.waves import schedule

type _Files = Mapping[str, Sequence[str]]


def wanted(now: Situation) -> list[Box]:
    """The open tasks that this run is to do."""
    return [task for task in now.plan.open if now.only is None or task.id in now.only]


def with_needs(plan: Plan, names: Collection[str]) -> set[str]:
    """The tasks that these tasks, groups or numbered sections stand for, and all that they need."""
    nodes = []
    for name in names:
        key = name.casefold().rstrip(".")
        found = [
            task.id
            for task in plan.tasks.values()
            if any(f"{box.id.casefold()}.".startswith(f"{key}.") for box in (task, *plan.ancestors(task)))
        ]
        if not found:
            raise SkillgenError(f"--only names {name}, which is not in the plan{nearest(name, plan.by_id)}")
        nodes += found
    reached = set(nodes)
    while nodes:
        node = nodes.pop()
        if node not in plan.tasks or not plan.tasks[node].done:
            nodes += [earlier for earlier in plan.needs[node] if earlier not in reached]
            reached.update(plan.needs[node])
    return reached & plan.tasks.keys()


def blocked_tasks(now: Situation) -> list[str]:
    return [task.id for task in wanted(now) if is_blocked(now.state, now.config, task)]


def is_for_a_person(now: Situation, id: str) -> bool:
    waiting = now.state.tasks[id].waiting
    return id in now.state.deferred or bool(waiting and waiting.outcome == "needs-user")


def start(now: Situation) -> Step | None:
    free = _free_slots(now)
    if free < 1:
        return None
    # Held work satisfies what depends on it, and a task that only a person can do holds nothing back.
    held = {id for unit in now.state.held for id in unit.tasks}
    tasks = [task for task in wanted(now) if task.id not in held and not is_for_a_person(now, task.id)]
    files = {task.id: _files(now, task) for task in tasks}
    stuck = {task.id for task in tasks if _must_wait(now, task, files[task.id])}
    ready = _first_wave(now, files, free, stuck)
    if not ready:
        return None
    preflight.require_consent(now)
    preflight.require_baseline(now)
    unknown = [id for id in ready if not files[id]]
    if unknown and len(ready) > 1 and not now.in_rooms:
        if unasked := [id for id in unknown if not now.state.shown[f"files {id}"]]:
            return _name_files(now, unasked)
        ready = _first_wave(now, {id: each or ["."] for id, each in files.items()}, free, stuck)
    return _dispatch(now, [_assignment(now, _tasks_of(now, id, files, stuck)) for id in ready])


def retry(now: Situation, units: Sequence[Unit]) -> Step:
    return _dispatch(now, [_assignment(now, unit.tasks) for unit in units])


def _free_slots(now: Situation) -> int:
    most = preflight.most_workers(now)
    if now.slots is not None:
        most = min(most, now.slots)
    return most - sum(unit.stage == "working" for unit in now.state.units.values())


def _first_wave(now: Situation, files: _Files, cap: int, stuck: Collection[str]) -> list[str]:
    return next(iter(schedule(now.plan, files, cap, stuck).waves), [])


def _files(now: Situation, task: Box) -> list[str]:
    """Empty while they are unknown, whatever a worker has claimed."""
    history = now.state.tasks[task.id]
    known = [*task.files, *history.named]
    return known + history.claimed if known else []


def _must_wait(now: Situation, task: Box, files: Sequence[str]) -> bool:
    history = now.state.tasks[task.id]
    if history.waiting or is_blocked(now.state, now.config, task):
        return True
    for unit in now.state.units.values():
        if task.id in unit.tasks:
            if unit.stage != "failed":
                return True
        elif overlap([*files, *history.claimed], _reserved(unit)):
            return True
    return False


def _reserved(unit: Unit) -> Sequence[str]:
    """Failed work on the disk keeps its paths until it lands or is stashed. Held work is there to build on."""
    if unit.is_under_way:
        return unit.files
    return list(unit.work.edits) if unit.on_disk and not unit.held else []


def _name_files(now: Situation, ids: list[str]) -> Chore:
    listing = "".join(f"\n  {id}: {now.plan.tasks[id].title[:80]}" for id in ids)
    text = (
        f"These tasks can run side by side once their files are known:{listing}\n"
        "For each, name every path, folder or glob that it may change, tests included. "
        "Skip one that you are unsure of: it will run alone."
    )
    return Chore(text, f"{now.helper} claim {now.change} TASK PATH...", [Shown([f"files {id}" for id in ids])])


def _tasks_of(now: Situation, first: str, files: _Files, stuck: Collection[str]) -> list[str]:
    """A retry takes the same tasks again. A one-at-a-time task takes the rest of its section with it."""
    for unit in now.state.units.values():
        if first in unit.tasks:
            return unit.tasks
    batch = now.plan.tasks[first].batch
    if batch is None:
        return [first]
    taken = {id for unit in now.state.units.values() for id in unit.tasks}
    section = [id for id in now.plan.needs if id in files and now.plan.tasks[id].batch == batch]
    section = section[section.index(first) :]
    end = next((index for index, id in enumerate(section) if id in stuck or id in taken), len(section))
    return section[:end]


def _assignment(now: Situation, tasks: list[str]) -> Assignment:
    known = [_files(now, now.plan.tasks[id]) for id in tasks]
    files = [file for each in known for file in each]
    files += [file for id in tasks for file in now.state.tasks[id].claimed]
    if earlier := now.state.units.get(tasks[0]):
        files += [path for path in earlier.work.edits if not overlap([path], files)]
    return Assignment(tasks[0], tasks, now.asked_of(tasks), list(dict.fromkeys(files)), not all(known))


def _dispatch(now: Situation, assignments: Sequence[Assignment]) -> Step:
    units = list({unit.id: unit for unit in assignments}.values())
    edits = {unit.id: paths for unit in units if (paths := _users_edits(now, unit))}
    if edits:
        return questions.users_edits(edits)
    jobs = []
    for unit in units:
        categories = [category for id in unit.tasks if (category := now.plan.tasks[id].category)]
        jobs.append(Job("", "worker", unit.tasks, unit=unit.id, category=next(iter(categories), None)))
    return Dispatch(jobs, units)


def _users_edits(now: Situation, unit: Assignment) -> list[str]:
    """In a room the user's edits are out of reach, and matter only at the landing."""
    if now.in_rooms:
        return []
    state, repository = now.state, now.repository
    earlier = state.units.get(unit.id)
    disowned = still_disowned(state, earlier, unit.files) if earlier else []
    files = [path for path in repository.dirty if path not in repository.documents and not path.endswith("/")]
    named = [path for path in now.layout.named(unit.files, files) if not is_disowned(disowned, unit.files, path)]
    left_by_agents = repository.uncommitted([path for path in named if path in state.on_disk])
    edited_since = [path for path, entry in left_by_agents.items() if entry != state.on_disk[path]]
    return users_edits(state, unit.id, named, edited_since)
