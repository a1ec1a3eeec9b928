from collections.abc import Iterator
from pathlib import Path
lazy from difflib import unified_diff

import click

from skillgen import vendored
from skillgen.cli.output import count, finish, json_option, reply
from skillgen.config import Config, load_config
from skillgen.config.detect import detect_checks
from skillgen.errors import SkillgenError
from skillgen.files import write_atomic
from skillgen.hosts import DEFAULT, NAMES, PACKS, host_named
from skillgen.manifest import packs_in
from skillgen.project import CONFIG, find_project, shown
lazy from skillgen.hosts.setup import find_host, other_host
lazy from skillgen.pack.build import Update, build_pack
lazy from skillgen.templating import Templates


@click.command("init")
@json_option
def init_command(as_json: bool) -> None:
    """Write a commented skillgen.yaml."""
    project = find_project()
    path = project.home / CONFIG
    if path.exists():
        raise SkillgenError(f"{shown(path)} already exists; edit it, or move it away first")
    checks = detect_checks(project.root)
    # A pack that was built with no config is the default host's, and stays so unless the project shows another.
    keeps_default = packs_in(project.home) and not other_host(Config(home=project.home))
    host = DEFAULT if keeps_default else find_host(project.home)
    text = Templates(Config(host=host), "skillgen").render("skillgen.yaml.j2", checks=checks, hosts=NAMES)
    write_atomic(path, text)
    found = f"checks: {', '.join(checks)}" if checks else "No test command was evident: set `checks` in it."
    message = f"Wrote {shown(path)}. {found}\nhost: {host} ({host_named(host).label})\nNext: skillgen build"
    reply(as_json, message)


@click.command("build")
@click.argument("paths", metavar="[PATH...]", nargs=-1, type=click.Path(exists=True, path_type=Path))
@click.option("--out", type=click.Path(path_type=Path), metavar="DIR", help="Default: the host's folder of skills.")
@click.option("--check", is_flag=True, help="Write nothing; fail with a diff if the pack is out of date.")
@click.option("--vendor/--no-vendor", default=None, help="Put the helper in the pack. Later builds remember.")
@click.option("--force", is_flag=True, help="Replace files that were written or edited by hand.")
@json_option
def build_command(
    paths: tuple[Path, ...], out: Path | None, check: bool, vendor: bool | None, force: bool, as_json: bool
) -> None:
    """Render the five skills, for this project or for each that holds a PATH."""
    if vendored.pack_folder():
        raise SkillgenError(f"the vendored helper cannot build; {vendored.REBUILD}")
    homes = _homes(paths, out, check)
    updates = [each for home in homes for each in build_pack(home, out=out, vendor=vendor, force=force, check=check)]
    drift = check and bool(updates)
    if check and not drift:
        for home in homes:
            vendored.refuse_partial_commit(home)
    data = {"ok": not drift, "files": [shown(update.path) for update in updates]}
    if drift:
        lines = [line for update in updates for line in _diff(update)]
        if any(update.by_hand for update in updates):
            lines.append("Some of that was edited by hand: move it into an override, and build with --force.")
        lines.append("To bring it up to date, run this without --check.")
        finish(as_json, data, lines, f"drift in {count(len(updates), 'file')}", code=1)
    lines = [f"{'removed' if update.new is None else 'wrote'} {shown(update.path)}" for update in updates]
    if updates:
        lines += _advice(load_config(homes[0]))
    finish(as_json, data, lines, "ok" if updates else "up to date")


def _advice(config: Config) -> Iterator[str]:
    host = host_named(config.host)
    other = other_host(config)
    if other:
        yield f"This project shows signs of {host_named(other).label}; for that, set `host: {other}` in {CONFIG}."
    skills = f"{host.setup().wording(config).invoke}{config.prefix}"
    yield f"Next: start {host.program} and run {skills}-explore, -brainstorm or -propose"


def _homes(paths: tuple[Path, ...], out: Path | None, check: bool) -> list[Path]:
    """A hook passes any file, so `--check` skips those of a folder that has no pack and is not meant to."""
    here, homes = find_project().home, {}
    for path in paths or [Path()]:
        home = find_project(path if path.is_dir() else path.parent).home
        meant = home == here and (out or (home / CONFIG).exists())
        if not check or path.is_dir() or meant or any(any(home.glob(f"{pack}/*-apply")) for pack in PACKS):
            homes[home] = True
    if out and len(homes) > 1:
        raise SkillgenError("--out takes the pack of one project; name only that one")
    return list(homes)


def _diff(update: Update) -> Iterator[str]:
    name = shown(update.path)
    if update.path.suffix == ".pyz" or update.old is None:
        return iter([f"{name} {'is missing' if update.old is None else 'differs'}"])
    old, new = ((content or b"").decode(errors="replace").splitlines() for content in (update.old, update.new))
    return unified_diff(old, new, name, f"{name} (built)", lineterm="")
