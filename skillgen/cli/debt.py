import click

from skillgen.cli.output import count, finish, json_option, reply
from skillgen.drivers.ledger import open_debt, settle_debt
from skillgen.engine.facts import Carried
from skillgen.errors import SkillgenError
from skillgen.project import find_project, shown
from skillgen.repo.change import Change


@click.group("debt", invoke_without_command=True)
@json_option
@click.pass_context
def debt_command(context: click.Context, as_json: bool) -> None:
    """List, close, waive or carry findings left for later."""
    if not context.invoked_subcommand:
        context.invoke(list_, as_json=as_json)


@debt_command.command("list")
@json_option
def list_(as_json: bool) -> None:
    """List the open debt."""
    debts = [
        {"id": id, "priority": debt.priority, "change": debt.change, "text": debt.text}
        for id, debt in open_debt(find_project()).items()
    ]
    lines = [f"{debt['id']}  {debt['priority']}  {debt['change']}: {debt['text']}" for debt in debts]
    finish(as_json, {"debt": debts}, lines, f"ok, {count(len(debts), 'open item')}")


@debt_command.command()
@click.argument("id")
@click.option("--reason", default="", help="How it was put right.")
@json_option
def close(id: str, reason: str, as_json: bool) -> None:
    """Mark an item as put right."""
    _settle(id, "closed", reason, as_json)


@debt_command.command()
@click.argument("id")
@click.option("--reason", required=True, help="Why it will not be put right.")
@json_option
def waive(id: str, reason: str, as_json: bool) -> None:
    """Drop an item, with a reason."""
    if not reason.strip():
        raise click.UsageError("--reason is empty")
    _settle(id, "waived", reason, as_json)


def _settle(id: str, how: str, reason: str, as_json: bool) -> None:
    record = settle_debt(find_project(), id, how, reason)
    reply(as_json, f"{id} is {how}. Commit {shown(record)} to share that.")


@debt_command.command()
@click.argument("name", metavar="CHANGE")
@click.argument("ids", nargs=-1, required=True, metavar="ID...")
@json_option
def carry(name: str, ids: tuple[str, ...], as_json: bool) -> None:
    """Leave items open through one proposal."""
    change = Change(name)
    change.require_folder()
    if unknown := set(ids) - open_debt(change.project).keys():
        raise SkillgenError(f"no open debt has the id {min(unknown)}; `{change.helper} debt` lists them")
    change.append(Carried(list(ids)))
    reply(as_json, f"Carried. Next: {change.again('propose')}")
