# These events run the pull request's own copy of this file, and for forks and
# Dependabot they get no secrets. So this workflow holds no rights and does no
# work: its end starts loopward.yml.
name: loopward relay

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled, ready_for_review, converted_to_draft, closed]
  pull_request_review:
    types: [submitted, dismissed]
  merge_group:

permissions: {}

jobs:
  relay:
    name: Pass the event on
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: echo "The verdict is the commit status named loopward."
