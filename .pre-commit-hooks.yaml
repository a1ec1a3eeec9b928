- id: skillgen-lint
  name: skillgen lint
  description: Check the plan of each active change, and those of Spec Kit, Kiro and OMO.
  entry: skillgen lint
  language: python
  language_version: python3.15
  files: (^|/)((openspec/changes|specs)/[^/]+/tasks|\.omo/plans/[^/]+)\.md$
  require_serial: true
- id: skillgen-check
  name: skillgen build --check
  description: Fail when the skills no longer match skillgen.yaml and the overrides.
  entry: skillgen build --check
  language: python
  language_version: python3.15
  files: (^|/)((skillgen|\.pre-commit-config)\.yaml$|\.(opencode|claude|agents)/(skills|agents)/)|\.md\.j2$
  require_serial: true
