import click

from skillgen.cli.output import count, finish, json_option
from skillgen.doctor import examine


@click.command("doctor")
@json_option
def doctor_command(as_json: bool) -> None:
    """Check what the pack relies on."""
    results = examine()
    failed = sum(result.level == "fail" for result in results)
    lines = [f"{result.level:4}  {result.check:8}  {result.message}" for result in results]
    data = {"ok": not failed, "checks": [result._asdict() for result in results]}
    finish(as_json, data, lines, f"{count(failed, 'check')} failed" if failed else "ok", code=int(bool(failed)))
