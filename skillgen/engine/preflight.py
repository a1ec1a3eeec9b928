"""Before any job starts: the user has agreed, and the project passes, so that nobody is blamed for what was red."""

from skillgen.engine import questions
from skillgen.engine.checking import binding_checks, first_failure, require_approval, trial_of
from skillgen.engine.events import Baselined, Checked, Confirmed, Retried, Shown
from skillgen.engine.failing import describe
from skillgen.engine.progress import ticked_verifies, verifies
from skillgen.engine.situation import Situation
from skillgen.engine.steps import Append, Ask, Chore, Due, Step
from skillgen.plan.jobs import plan_jobs


def most_workers(now: Situation) -> int:
    return 1 if now.tier == "trivial" else now.config.max_parallel


def start_question(now: Situation) -> Ask:
    setup = [now.config.setup] if now.config.setup else []
    return questions.start(now, list(dict.fromkeys([*setup, *_commands(now)])), _waves(now))


def _commands(now: Situation) -> list[str]:
    wanted = [task.id for task in now.plan.open if now.only is None or task.id in now.only]
    planned = [*verifies(now.plan, wanted), *ticked_verifies(now.state, now.plan)]
    return [*now.checks, *(verify.command for verify in planned)]


def require_consent(now: Situation) -> None:
    has_agreed = now.agent in now.state.agents if now.in_rooms else bool(now.state.agents)
    if not has_agreed and now.config.confirm != "never":
        raise Due(start_question(now))
    if not now.state.branch:
        raise Due(Append([Confirmed([], now.repository.branch, now.repository.tip)]))
    require_approval(now, _commands(now))


def _waves(now: Situation) -> list[list[str]]:
    waves: dict[int, list[str]] = {}
    unwanted = [] if now.only is None else now.plan.tasks.keys() - now.only
    for job in plan_jobs(now.plan.skipping(unwanted), most_workers(now)):
        waves.setdefault(job.wave, []).extend(job.tasks)
    return list(waves.values())


def require_baseline(now: Situation) -> None:
    checks = [check for check in binding_checks(now) if check.command not in now.state.baselined]
    if not checks or now.state.units:
        return
    trial = trial_of(now)
    failure = first_failure(now, trial, checks)
    if not failure:
        raise Due(Append([Baselined([check.command for check in checks])]))
    in_checkout = trial._replace(in_checkout=True)
    if not now.is_isolated or first_failure(now, in_checkout, [failure.check], rerun=False):
        raise Due(questions.red(now, failure))
    raise Due(_furnish(now, failure))


def _furnish(now: Situation, failure: Checked) -> Step:
    key = f"furnish {failure.check.command}"
    if now.state.shown[key]:
        return questions.red_in_room(now, failure)
    text = (
        f"Checks run on a clean copy of the commit. There {describe(failure)}, though the check passes in the checkout."
    )
    advice = (
        f"If it needs a file that git ignores, list that under `carry` in {now.layout.config}. If it needs something "
        "built or installed, give that command as `setup` there. If it needs uncommitted work, tell the user. "
        "Change nothing else."
    )
    told = f"{questions.with_output(now, text, failure)}\n{advice}"
    return Chore(told, now.again, [Shown([key]), Retried()], [now.layout.config])
