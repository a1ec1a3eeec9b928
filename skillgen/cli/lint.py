import click

from skillgen.cli.output import count, finish, json_option
from skillgen.cli.plans import Source, open_plan
from skillgen.cli.style import Look, Style, terminal_style
from skillgen.plan.lint import lint_plan
from skillgen.plan.model import Finding
from skillgen.plan.reader import decode
from skillgen.plan.specs import delta_requirements
from skillgen.project import find_project
lazy from skillgen.files import write_atomic
lazy from skillgen.plan.fix import fix_plan


@click.command("lint")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--fix", is_flag=True, help="Regenerate the deps block, clauses, Wave headings and critical marks.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@json_option
def lint_command(paths: tuple[str, ...], fix: bool, strict: bool, as_json: bool) -> None:
    """Check plans; with no PATH, every active change, other tools' too.

    PATH is a change name, a folder, a file, or - for standard input.
    """
    if fix and "-" in paths:
        raise click.UsageError("--fix rewrites a file, so it cannot take standard input")
    arguments = paths or [str(plan) for plan in find_project().all_plans()]
    sources = [open_plan(argument) for argument in dict.fromkeys(arguments)]
    found: list[tuple[str, Finding]] = []
    fixed = []
    for source in sources:
        content = _fix(source) if fix else source.content
        if content != source.content:
            fixed.append(source.name)
        found += [(source.name, finding) for finding in _lint(source, content)]

    errors = sum(finding.is_error for _, finding in found)
    failed = bool(found if strict else errors)
    data = {"ok": not failed, "fixed": fixed, "findings": [{"path": path, **vars(each)} for path, each in found]}
    style = terminal_style()
    lines = [f"fixed {path}; `waves` shows its schedule and critical path" for path in fixed]
    lines += [_show(path, finding, style) for path, finding in found]
    totals = f"{count(errors, 'error')} and {count(len(found) - errors, 'warning')} in {count(len(sources), 'plan')}"
    verdict = "failed" if failed else "ok"
    finish(as_json, data, lines, f"{verdict}, {totals}", code=int(failed))


def _fix(source: Source) -> bytes:
    """Rewrite the plan if it needs it, and return what it now holds."""
    text = decode(source.content)
    if isinstance(text, Finding) or not source.path:
        return source.content
    content = fix_plan(text, max_parallel=source.config.max_parallel, depth=source.depth).encode()
    if content != source.content:
        write_atomic(source.path, content)
    return content


def _lint(source: Source, content: bytes) -> list[Finding]:
    requirements = delta_requirements(source.path.parent) if source.path else []
    names = [requirement.name for requirement in requirements]
    return lint_plan(content, requirements=names, max_parallel=source.config.max_parallel, depth=source.depth)


def _show(path: str, finding: Finding, style: Style) -> str:
    """A message ends with its fix, so it is never cut."""
    look: Look = "error" if finding.is_error else "warning"
    return style.line(("heading", finding.place(path)), " ", (look, finding.code), " ", finding.message)
