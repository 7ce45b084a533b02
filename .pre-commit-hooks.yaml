- id: mewkit-check
  name: mewkit check
  description: Runs the project's mewkit rules over the staged changes. mewkit must be on PATH.
  entry: mewkit check --staged
  language: system
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
