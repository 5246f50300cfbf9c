# cagelint itself knows which files matter, so neither hook filters them.
# `--` keeps a file's name from being read as an option.
- id: cagelint
  name: cagelint
  description: Find where a container is handed authority over the host. Built from source.
  language: rust
  entry: cagelint scan
  args: [--]
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0

- id: cagelint-system
  name: cagelint
  description: Find where a container is handed authority over the host. Runs the cagelint on PATH.
  language: system
  entry: cagelint scan
  args: [--]
  require_serial: true
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: 3.2.0
