"""Our reading of spec files, beside OpenSpec's own."""

import json
import random
import shutil
import subprocess
from pathlib import Path

from samples import added, renamed, requirement

from skillgen.plan.specs import delta_requirements, parse_requirements

NAMES = ["Hum", "Use `x` flag", "Ends in `code`", "C#", "Closed ##", "**Bold**", "登录", "A,  b", "Tab\t#", "nbsp\xa0#"]
SECTIONS = [
    *(f"## {each} Requirements" for each in ("ADDED", "MODIFIED", "REMOVED", "RENAMED", "added", "Removed")),
    *("## Requirements", "## Notes", "##\tADDED Requirements  ", "## ADDED  Requirements", "##ADDED Requirements"),
    *(" ## REMOVED Requirements", "## ADDED Requirements ##", "# MODIFIED Requirements", "## RENAMED Requirements (2)"),
]
HEADINGS = [
    *["### Requirement: {}"] * 6,
    *("###Requirement:{}", "### requirement:  {}  ", "### Requirement : {}", " ### Requirement: {}"),
    *("#### Requirement: {}", "> ### Requirement: {}", "### Requirement：{}", "### {}", "### Requirement:"),
    *("- `### Requirement: {}`", "* ### Requirement: {}", "  +`###Requirement: {}` ", "- ### requirement: {}"),
]
RENAMES = ["- {}: `### Requirement: {}`", "{}: ### Requirement: {}", " * {}:`### Requirement:{}` ", "- **{}**: {}"]
OTHERS = [
    *("", "", "It SHALL hum.  ", "#### Scenario: Asked", "- **WHEN** asked", "---", "===", "# Title", "<!--", "-->"),
    *("<div>", "    indented", "```", "```", "````", "~~~", "   ```js", "``` x", "- item"),
]
THEIRS = """
const { parseDeltaSpec, extractRequirementsSection } = await import(process.argv[1]);
const body = (block) => block.raw.split("\\n").slice(1).map((line) => line.trimEnd()).join("\\n").trim();
const blocks = (list) => list.map((block) => [block.name, body(block)]);
const read = (source) => {
  const delta = parseDeltaSpec(source);
  return {
    ADDED: blocks(delta.added),
    MODIFIED: blocks(delta.modified),
    REMOVED: delta.removed,
    RENAMED: delta.renamed.map((pair) => [pair.from, pair.to]),
    main: blocks(extractRequirementsSection(source).bodyBlocks),
  };
};
console.log(JSON.stringify(JSON.parse((await import("node:fs")).readFileSync(0, "utf8")).map(read)));
"""


def generated(chance):
    lines = [chance.choice(SECTIONS[:7])]
    for _ in range(chance.randrange(30)):
        kind = chance.random()
        if kind < 0.12:
            lines.append(chance.choice([each for each in SECTIONS if each != "## Requirements" or each not in lines]))
        elif kind < 0.4:
            lines.append(chance.choice(HEADINGS).format(chance.choice(NAMES)))
        elif kind < 0.6:
            for side in chance.choice([("FROM", "TO"), ("FROM", "TO"), ("FROM",), ("TO",), ("from", "to")]):
                lines.append(chance.choice(RENAMES).format(side, chance.choice(NAMES)))
        else:
            lines.append(chance.choice(OTHERS))
    return chance.choice(["", "\ufeff"]) + chance.choice(["\n", "\n", "\r\n", "\r"]).join(lines)


def ours(source):
    found = {"ADDED": [], "MODIFIED": [], "REMOVED": [], "RENAMED": [], "main": []}
    for each in parse_requirements(source, "sound"):
        shapes = {"REMOVED": each.name, "RENAMED": [each.was, each.name]}
        found[each.operation or "main"].append(shapes.get(each.operation, [each.name, each.text]))
    return found | {"REMOVED": sorted(found["REMOVED"])}


def test_generated_specs_read_the_same_to_us_and_to_openspec(openspec):
    chance = random.Random(13)
    sources = [generated(chance) for _ in range(3000)]
    reader = Path(shutil.which("openspec")).resolve().parents[1] / "dist/core/parsers/requirement-blocks.js"
    command = ["node", "--input-type=module", "--eval", THEIRS, reader.as_uri()]
    answers = json.loads(subprocess.check_output(command, input=json.dumps(sources).encode()))
    for source, theirs in zip(sources, answers, strict=True):
        assert ours(source) == theirs | {"REMOVED": sorted(theirs["REMOVED"])}, source
    for kind in answers[0]:
        assert sum(bool(answer[kind]) for answer in answers) > 50


def test_a_rule_under_a_requirement_hides_no_later_one():
    delta = f"{added()}It needs no migration.\n---\n\n{requirement('Purr')}"
    assert [each.name for each in parse_requirements(delta, "sound")] == ["Hum", "Purr"]


def test_a_rename_keeps_the_backticks_inside_its_names():
    [rename] = parse_requirements(renamed("The `-q` flag", "The `--quiet` flag"), "sound")
    assert (rename.was, rename.name) == ("The `-q` flag", "The `--quiet` flag")


def test_only_the_files_that_openspec_merges_are_deltas(repo):
    paths = ["a/spec.md", "a/b/spec.md", "spec.md", ".old/spec.md", "a/.b/spec.md", "c/notes.md", "d/spec.md/x"]
    repo.write({f"specs/{path}": added() for path in paths})
    assert sorted(each.capability for each in delta_requirements(repo.path)) == ["a", "a/b"]
