- id: skillgen-lint
  name: skillgen lint
  description: Check the tasks.md of each active change.
  entry: skillgen lint
  language: python
  language_version: python3.15
  files: (^|/)openspec/changes/[^/]+/tasks\.md$
  require_serial: true
- id: skillgen-check
  name: skillgen build --check
  description: Fail when the skills no longer match skillgen.yaml and the overrides.
  entry: skillgen build --check
  language: python
  language_version: python3.15
  files: (^|/)((skillgen|\.pre-commit-config)\.yaml$|\.opencode/(skills|agents)/)|\.md\.j2$
  require_serial: true
