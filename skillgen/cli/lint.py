import click

from skillgen.cli.output import count, finish, json_option
from skillgen.cli.plans import Source, open_plan
from skillgen.files import write_atomic
from skillgen.plan.lint import lint_plan
from skillgen.plan.model import Finding
from skillgen.plan.specs import delta_requirements
from skillgen.project import find_project


@click.command("lint")
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@click.option("--fix", is_flag=True, help="Regenerate the deps block, clauses, Wave headings and critical marks.")
@click.option("--strict", is_flag=True, help="Fail on warnings too.")
@json_option
def lint_command(paths: tuple[str, ...], fix: bool, strict: bool, as_json: bool) -> None:
    """Check plans; with no PATH, every active change.

    PATH is a change name, a folder, a file, or - for standard input.
    """
    if fix and "-" in paths:
        raise click.UsageError("--fix rewrites a file, so it cannot take standard input")
    sources = [open_plan(path) for path in dict.fromkeys(paths or map(str, find_project().active_plans()))]
    found: list[tuple[str, Finding]] = []
    fixed = []
    for source in sources:
        findings = _lint(source, source.content)
        if fix and source.path and all(finding.code not in ("E001", "E002") for finding in findings):
            from skillgen.plan.fix import fix_plan

            content = fix_plan(source.content.decode(), max_parallel=source.config.max_parallel, depth=source.depth)
            if content.encode() != source.content:
                write_atomic(source.path, content)
                fixed.append(source.name)
                findings = _lint(source, content)
        found += [(source.name, finding) for finding in findings]

    errors = sum(finding.is_error for _, finding in found)
    failed = bool(found if strict else errors)
    data = {"ok": not failed, "fixed": fixed, "findings": [{"path": path, **vars(each)} for path, each in found]}
    lines = [
        *(f"fixed {path}; `waves` shows its schedule and critical path" for path in fixed),
        *(finding.show(path) for path, finding in found),
    ]
    totals = f"{count(errors, 'error')} and {count(len(found) - errors, 'warning')} in {count(len(sources), 'plan')}"
    finish(as_json, data, lines, f"{'failed' if failed else 'ok'}, {totals}", code=int(failed))


def _lint(source: Source, content: str | bytes) -> list[Finding]:
    names = [requirement.name for requirement in delta_requirements(source.path.parent)] if source.path else []
    return lint_plan(content, requirements=names, max_parallel=source.config.max_parallel, depth=source.depth)
