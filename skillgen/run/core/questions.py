"""What apply asks the user. Each option carries the events that choosing it appends."""

from collections.abc import Mapping, Sequence

from skillgen.plan.waves import compute_waves
from skillgen.run.core.checks import describe
from skillgen.run.core.ownership import rebased
from skillgen.run.core.progress import terms, upgrade_hint
from skillgen.run.core.state import Event, Unit, Wave, edit_plan, event
from skillgen.run.core.steps import STOP, Ask, Option, Situation, some

IGNORED = "ignored"


def start(now: Situation, commands: Sequence[str], cap: int) -> Ask:
    go = [event("confirmed", commands=list(commands))]
    listing = "".join(f"\n  {command}" for command in commands) or " none, so every task will be unverified"
    if now.state.confirmed is not None:
        text = f"The helper is about to run commands that you have not seen:{listing}"
        return Ask("commands", text, [Option("go", "Run them", go), STOP])
    waves: list[list[str]] = []
    for wave in compute_waves(now.plan, cap).waves:
        batch = now.plan.tasks[wave[0]].batch
        if waves and batch is not None and batch == now.plan.tasks[waves[-1][0]].batch:
            waves[-1] += wave
        else:
            waves.append(wave)
    lines = [
        f"Apply {now.change} on the branch {now.checkout.branch}, with a commit for each wave?",
        f"Waves: {some([f'[{some(wave)}]' for wave in waves], 12) or 'none is left'}",
        *upgrade_hint(now.plan, now.config),
    ]
    if now.checks and now.config.checks is None:
        lines.append("The project's checks were detected; `checks` in skillgen.yaml sets them.")
    options = [Option("go", "Start on this branch", go), Option("branch", "Start on a new branch", go), STOP]
    return Ask("start", "\n".join([*lines, f"Commands that the helper will run:{listing}"]), options)


def dispatch(jobs: Sequence[Mapping[str, object]]) -> Ask:
    names = [" ".join([str(job["role"]), *job["tasks"]]) for job in jobs if isinstance(job["tasks"], list)]
    return Ask("dispatch", f"Dispatch {some(names)}?", [Option("go", "Go on", [event("confirmed", commands=[])]), STOP])


def red_already(run: Event) -> Ask:
    return Ask(
        "red",
        f"The project fails a check with no task under way: {describe(run)}. Its output is in {run['log']}.",
        [
            Option("accept", "Go on; this check is advisory from now on", [event("advisory", command=run["command"])]),
            Option("retry", "I have put it right: run it again", [event("retried")]),
            STOP,
        ],
    )


def users_edits(paths: Mapping[str, str]) -> Ask:
    return Ask(
        "edits",
        f"You have uncommitted work in files that a task changes: {some(list(paths))}. To keep it apart, stop, "
        "and commit or stash it.",
        [Option("include", "Include it in the task's commit", [event("included", paths=dict(paths))]), STOP],
    )


def ignored(paths: Sequence[str]) -> Ask:
    without = event("included", paths=dict.fromkeys(paths, IGNORED))
    return Ask(
        "ignored",
        f"git ignores {some(paths)}, so the task's commit would lack it. To commit it, stop and `git add -f` it.",
        [Option("without", "It should stay out of git: go on", [without]), STOP],
    )


def edits_touched(unit: Unit, paths: Mapping[str, str]) -> Ask:
    reason = "it changed files that hold the user's uncommitted work"
    aside = event("dismissed", unit=unit.id, outcome="deferred", reason=reason, paths=list(paths))
    return Ask(
        "touched",
        f"While {some(unit.tasks)} ran, files changed that held your uncommitted work: {some(list(paths))}.",
        [
            Option("restore", "Give me my versions back, and set the task's work aside", [aside]),
            Option("include", "Commit them as they are now", [event("included", paths=dict(paths))]),
            STOP,
        ],
    )


def nested(wave: Wave, folders: Sequence[str]) -> Ask:
    known = event("rebased", wave={"nested": [*wave.nested, *folders]})
    return Ask(
        "nested",
        f"{some(folders)} became a git repository of its own during the wave, so nothing in it can be committed. "
        "If it belongs to this project, stop, and remove the .git folder in it.",
        [Option("without", "It should stay out of this repository: go on", [known]), STOP],
    )


def moved(now: Situation, wave: Wave) -> Ask:
    checkout = now.checkout
    committed = sorted({*wave.committed, *checkout.diff(wave.head, checkout.head)})
    here = {"head": checkout.head, "branch": checkout.branch, "committed": committed}
    return Ask(
        "moved",
        f"HEAD moved during the wave, from {wave.branch} {wave.head[:8]} to {checkout.branch} {checkout.head[:8]}.",
        [
            Option("mine", "I did that: go on from here", rebased(now, wave)),
            Option("agent", "An agent did: check its changes as the wave's work", [event("rebased", wave=here)]),
            STOP,
        ],
    )


def plan_edited(now: Situation, wave: Wave, ticked: list[str]) -> Ask:
    new = sorted(set(ticked) - set(wave.ticked))
    kept = event("rebased", wave={"words": now.words, "ticked": [id for id in ticked if id not in new]})
    keep = [edit_plan(untick=new), kept]
    undo = Option("undo", "Put the plan back; the edit is saved", [event("rebased", wave={"undo": [now.plan_path]})])
    if not new:
        return Ask("plan", "The plan was edited during the wave.", [Option("keep", "Keep it", keep), undo, STOP])
    mine = event("rebased", wave={"words": now.words, "ticked": ticked})
    return Ask(
        "plan",
        f"The plan was edited during the wave, and these boxes were ticked: {some(new)}.",
        [
            Option("keep", "Keep any other edit, but let the checks decide those boxes", keep),
            Option("mine", "I ticked them: they count as done, unverified", [mine]),
            undo,
            STOP,
        ],
    )


def strays(wave: Wave, paths: Sequence[str], units: Sequence[Unit]) -> Ask:
    left = event("rebased", wave={"left": [*wave.left, *paths]})
    options = [Option("leave", "They are mine: keep them (only those in the change folder are committed)", [left])]
    for unit in units:
        adopted = event("adopted", unit=unit.id, paths=list(paths))
        options.append(Option(f"adopt-{unit.id}", f"They are part of {unit.id}", [adopted]))
    options.append(Option("undo", "Undo them; they are saved", [event("rebased", wave={"undo": list(paths)})]))
    return Ask("stray", f"These files changed during the wave, and no task owns them: {some(paths)}.", [*options, STOP])


def spec_problem(now: Situation, failure: Event) -> Ask:
    tasks = failure["tasks"]
    skip = {key: value for key, value in failure.items() if key in ("tasks", "marks", "reason", "saved")}
    resolved = event("resolved", tasks=tasks)
    return Ask(
        "spec",
        f"The worker of {some(tasks)} found a problem in the spec, which is yours to settle:\n{failure['reason']}",
        [
            Option("retry", "I have corrected the spec, or left a note: try again", [resolved]),
            Option(
                "skip",
                "Leave it blocked, and go on with the rest",
                [event("failed", **skip, outcome="blocked", charged=now.config.caps.attempts), resolved],
            ),
            STOP,
        ],
    )


def needs_user(now: Situation, id: str, report: Event) -> Ask:
    resolved = event("resolved", tasks=[id])
    # The user vouches for this task, not for a group with a command of its own.
    tick = [box for box in now.plan.ticked_with([id]) if box == id or not now.plan.by_id[box].verify]
    return Ask(
        "person",
        f"Only a person can do {id}: {now.plan.tasks[id].title}\n{report['summary']}",
        [
            Option(
                "done",
                "I have done it: tick it, unverified",
                [edit_plan(tick=tick, terms={id: terms(now.plan, id)}), resolved],
            ),
            Option("retry", "A worker can do it now", [resolved]),
            STOP,
        ],
    )
