- id: loopward
  name: loopward
  description: Run loopward's checks on the staged change. Downloads the release's binary on first use.
  language: script
  entry: setup/pre-commit.sh review --staged --no-ci --gate auto --model none
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0

- id: loopward-installed
  name: loopward
  description: Run loopward's checks on the staged change, with the loopward on your PATH.
  language: system
  entry: loopward review --staged --no-ci --gate auto --model none
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
  minimum_pre_commit_version: 3.2.0
