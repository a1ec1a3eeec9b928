import click

from skillgen.cli.output import count, json_option, reply
from skillgen.rooms.pool import remove_idle


@click.command("clean")
@json_option
def clean_command(as_json: bool) -> None:
    """Remove the idle rooms of all projects. They are made again when needed."""
    cleaned = remove_idle()
    message = f"Removed {count(cleaned.removed, 'room')} ({cleaned.bytes / 1e6:.1f} MB)."
    if cleaned.busy:
        message += f" Left {count(cleaned.busy, 'room')} in use."
    reply(as_json, message)
