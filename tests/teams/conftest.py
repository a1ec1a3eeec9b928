import pytest
from crew import Crew
from scratch import CHANGE, Repo

SHARING = """## ADDED Requirements

### Requirement: Sharing
The shop SHALL let a basket be shared.

#### Scenario: By link
- **WHEN** a shopper opens the link
- **THEN** they see the basket
"""


@pytest.fixture
def documents():
    """A valid OpenSpec change, less its plan."""
    return {
        "openspec/config.yaml": "schema: spec-driven\n",
        f"{CHANGE}/.openspec.yaml": "schema: spec-driven\n",
        f"{CHANGE}/proposal.md": "## Why\nFamilies shop together, and now read their lists out on the phone.\n\n## What Changes\n- A link.\n",
        f"{CHANGE}/specs/basket/spec.md": f"## Purpose\nThe basket holds what a shopper means to buy, up to the checkout.\n\n{SHARING}",
    }


@pytest.fixture
def clone(tmp_path):
    """A teammate, with a clone of their own."""

    def make(origin, name, *options):
        origin.git("clone", "-q", *options, origin.path.as_uri(), str(tmp_path / name))
        return Crew(Repo(tmp_path / name))

    return make
