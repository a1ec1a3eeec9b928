"""A room's Node packages: the lock file's frozen install, repeated only when a manifest changes."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from skillgen.rooms.disk import is_folder, lies_in, names_in, remove
from skillgen.rooms.installs import Site, fingerprint, text_of
from skillgen.rooms.plumbing import call_git, in_room


class _Manager(NamedTuple):
    lock: str
    mark: str  # A file that it leaves in the folder where it has installed.
    frozen: str
    unlocked: str


# Packages are copied: through a hard link, an edit in a room would reach the store and the user's own copy.
_PNPM = "pnpm install --prefer-offline --package-import-method=copy"
_NPM = "--prefer-offline --no-audit --no-fund"
_BUN = "bun install --backend=copyfile"
_MANAGERS = (
    _Manager("pnpm-lock.yaml", "node_modules/.modules.yaml", f"{_PNPM} --frozen-lockfile", f"{_PNPM} --no-lockfile"),
    _Manager("yarn.lock", "node_modules/.yarn-integrity", "yarn install --frozen-lockfile", "yarn install"),
    _Manager("yarn.lock", ".yarn/install-state.gz", "yarn install --immutable", "yarn install --no-immutable"),
    _Manager("bun.lock", "bun.lock", f"{_BUN} --frozen-lockfile", _BUN),
    _Manager("bun.lockb", "bun.lockb", f"{_BUN} --frozen-lockfile", _BUN),
    _Manager("npm-shrinkwrap.json", "npm-shrinkwrap.json", f"npm ci {_NPM}", f"npm install {_NPM}"),
    _Manager(
        "package-lock.json",
        "node_modules/.package-lock.json",
        f"npm ci {_NPM}",
        f"npm install --no-package-lock {_NPM}",
    ),
)
_LOCKS = sorted({manager.lock for manager in _MANAGERS})
_MANIFESTS = ("package.json", *_LOCKS, "pnpm-workspace.yaml", ".npmrc", ".yarnrc.yml", "patches/*", "*.prisma")
_BESIDE_NODE_MODULES = (".pnp.cjs", ".pnp.loader.mjs", ".yarn/install-state.gz", ".yarn/cache", ".yarn/unplugged")


def installed_files(top: Path, folders: Iterable[str]) -> set[Path]:
    """What Yarn installs outside node_modules, which cleaning must leave."""
    return {top / folder / name for folder in folders for name in _BESIDE_NODE_MODULES}


def furnish_node(site: Site) -> None:
    folders = _install_folders(site)
    if not folders:
        return
    patterns = [f":(glob)**/{name}" for name in _MANIFESTS]
    manifests = call_git(site.top, [*in_room(site.top), "ls-files", "--stage", "--", *patterns])
    for folder in folders:
        _install(site, folder, manifests)


def _install_folders(site: Site) -> list[Path]:
    """Where the user has installed, or where work has changed the project's package.json. Outermost first."""
    candidates = {Path(folder) for folder in site.belongings.node_folders}
    for folder in (site.project, *site.project.parents):
        if not (site.checkout / folder / "node_modules").exists() and _is_changed_by_work(
            site, site.top / folder / "package.json"
        ):
            candidates.add(folder)
    chosen: list[Path] = []
    for folder in sorted(candidates):
        modules = site.top / folder / "node_modules"
        if not (site.top / folder / "package.json").is_file() or modules.is_symlink() or not lies_in(modules, site.top):
            continue
        is_member = any(parent in chosen for parent in folder.parents) and not _managers(site, folder)
        if not is_member:
            chosen.append(folder)
    return chosen


def _is_changed_by_work(site: Site, manifest: Path) -> bool:
    if not manifest.is_file() or "ependencies" not in text_of(manifest):
        return False
    return bool(site.added_by_work([text_of(manifest)], [site.users_text(manifest)]))


def _managers(site: Site, folder: Path) -> list[_Manager]:
    """The best first: one that the user has installed with, and then one whose lock file is there."""
    used = [manager for manager in _MANAGERS if (site.checkout / folder / manager.mark).exists()]
    locked = [manager for manager in _MANAGERS if (site.top / folder / manager.lock).exists()]
    return [manager for manager in used if manager in locked] or locked or used


def _install(site: Site, folder: Path, manifests: str) -> None:
    here = site.top / folder
    modules = here / "node_modules"
    manager = (_managers(site, folder) or [_MANAGERS[-1]])[0]
    command = manager.frozen if (here / manager.lock).exists() else manager.unlocked

    def state() -> str:
        return fingerprint([manifests, command, names_in(modules), (here / manager.mark).exists()])

    if site.recall(modules).get("state") == state():
        return
    site.remember(modules)
    if is_folder(modules):
        remove(modules)  # Only npm ci removes what no manifest names.
    advice = f"If package.json has changed, {manager.lock} must be brought up to date and committed with it."
    # Through the shell, since what npm puts on PATH for pnpm can be a script with no #! line.
    site.install(command, here, advice=advice if command == manager.frozen else "")
    site.remember(modules, state=state())
