"""Which of a change's documents are still to be written, and a short outline for each."""

from skillgen.files import quoted, resource
from skillgen.openspec.settings import Artifact, Settings
from skillgen.rules import PLAN

_STANDARD = (
    Artifact("proposal", "proposal.md"),
    Artifact("specs", "specs/<capability>/spec.md"),
    Artifact("design", "design.md"),
)


def missing_documents(settings: Settings) -> dict[str, str]:
    """Each document's path in the change's folder, with its outline and the project's rules for it."""
    settings.tracked()
    planned = (settings.folder / PLAN).exists()
    missing = {}
    for artifact in settings.unwritten() if settings.custom else _unwritten(settings):
        if artifact.id == "design" and planned:  # OpenSpec leaves it to the author whether a change needs one.
            continue
        missing[artifact.path] = _outline(settings, artifact.id)
    if not planned:
        missing[PLAN] = _plan_outline(settings)
    return missing


def _unwritten(settings: Settings) -> list[Artifact]:
    unwritten = []
    for artifact in _STANDARD:
        if artifact.id == "specs":
            written = settings.skips_specs or any(settings.folder.glob("specs/**/*.md"))
        else:
            written = (settings.folder / artifact.path).exists()
        if not written:
            unwritten.append(artifact)
    return unwritten


def _outline(settings: Settings, artifact: str) -> str:
    if settings.custom:
        return f"The project's schema has its own outline: {_command(settings, artifact)}"
    return resource(f"templates/outlines/{artifact}.j2").strip() + _rules(settings, artifact)


def _plan_outline(settings: Settings) -> str:
    if settings.custom:
        return f"Use the form in the skill, and take the rest from: {_command(settings, settings.plan_artifact())}"
    return "Use the form in the skill." + _rules(settings, "tasks")


def _command(settings: Settings, artifact: str) -> str:
    return f"openspec instructions {quoted(artifact)} --change {quoted(settings.folder.name)}"


def _rules(settings: Settings, artifact: str) -> str:
    return "".join(f"\nProject rule: {rule}" for rule in settings.rules(artifact))
