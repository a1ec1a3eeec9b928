"""Small OpenSpec documents that the real CLI accepts."""

PROPOSAL = (
    "## Why\nPeople have asked, again and again, for the product to hum to them.\n\n## What Changes\n- It hums.\n"
)
PURPOSE = "## Purpose\nLets the product make a pleasant sound whenever it is asked to.\n\n"
MAIN_SPEC = "openspec/specs/sound/spec.md"


def requirement(name="Hum", verb="hum"):
    return (
        f"### Requirement: {name}\nIt SHALL {verb}.\n\n#### Scenario: Asked\n- **WHEN** asked\n- **THEN** it does\n\n"
    )


def added(name="Hum", verb="hum"):
    return f"## ADDED Requirements\n\n{requirement(name, verb)}"


def modified(name="Hum", verb="hum loudly"):
    return f"## MODIFIED Requirements\n\n{requirement(name, verb)}"


def removed(*names):
    return "## REMOVED Requirements\n\n" + "".join(
        f"### Requirement: {name}\n**Reason**: Unused.\n\n" for name in names
    )


def renamed(old, new):
    return f"## RENAMED Requirements\n\n- FROM: `### Requirement: {old}`\n- TO: `### Requirement: {new}`\n\n"


MAIN = f"# sound\n\n{PURPOSE}## Requirements\n\n{requirement()}{requirement('Purr', 'purr')}"


def change(name, delta, metadata=""):
    """All but the plan."""
    folder = f"openspec/changes/{name}"
    return {
        f"{folder}/.openspec.yaml": f"schema: spec-driven\n{metadata}",
        f"{folder}/proposal.md": PROPOSAL,
        f"{folder}/specs/sound/spec.md": delta,
    }


def schema(tracks, **artifacts):
    """The custom schema `own`, for the change `demo`. Each artifact requires the one before it, and apply the last."""
    text, before = "name: own\nversion: 1\nartifacts:\n", ""
    for id, path in artifacts.items():
        text += f"  - {{id: {id}, generates: '{path}', description: x, template: t.md, requires: [{before}]}}\n"
        before = id
    return {
        "openspec/schemas/own/schema.yaml": f"{text}apply: {{requires: [{before}], tracks: {tracks}}}\n",
        "openspec/schemas/own/templates/t.md": "## Our own heading\n",
        "openspec/changes/demo/.openspec.yaml": "schema: own\n",
    }
