"""Test first: the helper itself sees a task's new test fail."""

import re

from skillgen.errors import SkillgenError
from skillgen.plan.paths import is_file, is_manifest, owns, with_lock_files
from skillgen.repo.shell import run_command, tail
from skillgen.run.change import Change
from skillgen.run.inbox import about, open_unit

_NOTHING_RAN = re.compile(
    # What common test runners say when they found no test, and what launchers say when they found no runner.
    r"no tests? (?:ran|found|files|were found|to run)|\bRan 0 tests|\b0 examples, 0 failures$|^Could not find '"
    r"|ERROR: (?:file or directory )?not found|^[= ]*\d+ deselected in"
    r"|No module named '?pytest|can't open file|Missing script|No rule to make target|is not recognized as an internal",
    re.I | re.M,
)


def red(change: Change, id: str, skip: str | None) -> str:
    if skip is not None and not skip.strip():
        raise SkillgenError("--skip needs a reason, which reviewers will read")
    with change.lock():
        job, unit, wave = open_unit(change, id)
        if skip:
            change.journal.append(about(job, "red", skipped=skip))
            return "Recorded that no test failed first, and why."
        commands = unit.test_first or [command for _, command in wave.verify_for(unit.tasks)]
        if not commands:
            return "This task has no verify command, so there is nothing to record. Go on."
        patterns = change.config.test_files
        manifests = with_lock_files(filter(is_manifest, unit.files))
        changed = [path for path in change.checkout.diff(wave.tree, change.checkout.tree) if owns(unit.files, path)]
        if code := [path for path in changed if not owns(patterns, path) and path not in manifests]:
            raise SkillgenError(
                f"{', '.join(code[:5])} has already changed, so a failure now proves nothing; "
                'take that change out and run this again, or add --skip "why"'
            )
        tests = [file for file in unit.files if is_file(file) and owns(patterns, file)]
        if not changed and tests and not any(map(change.checkout.exists, tests)):
            raise SkillgenError(f"{tests[0]} does not exist yet; write the test, then run this again")

    log = change.desk_file(f"{job.id}-red.log")
    for command in commands:  # Without the lock: other workers are at the same step.
        status, timed_out = run_command(command, change.root, log, change.config.caps.command_seconds)
        output = tail(log, 1200)
        if timed_out or status in (126, 127) or (status and _NOTHING_RAN.search(output)):
            why = "ran out of time" if timed_out else "could not start, or ran no test"
            raise SkillgenError(f"{output}\n`{command}` {why}, so no test failed; put that right and run this again")
        if status:
            with change.lock():
                change.journal.append(about(job, "red", command=command, exit=status))
            return f"{output}\nRecorded: `{command}` fails. If that is for the reason you meant, write the code now."
    raise SkillgenError(
        f'`{commands[0]}` already passes; write a test that needs your change, or for a refactor add --skip "why"'
    )
