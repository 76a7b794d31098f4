# These events run the pull request's own copy of this file, and for forks and
# Dependabot they get no secrets. So this workflow has no permissions and runs
# no job: its completion starts loopward.yml.
name: loopward relay

# loopward.yml ignores the runs named "No verdict needed": reviews and replies
# without a command, loopward's own label, and merges that leave no label behind.
run-name: >-
  ${{ ((github.event.action == 'submitted' && github.event.review.state == 'commented' &&
  (github.event.sender.type == 'Bot' || !contains(github.event.review.body, '/loopward'))) ||
  (github.event.comment && (github.event.sender.type == 'Bot' ||
  !contains(format('{0} {1}', github.event.comment.body, github.event.changes.body.from), '/loopward'))) ||
  (github.event.label.name == 'loopward:needs-human' && github.event.sender.type == 'Bot') ||
  (github.event.pull_request.merged && !contains(github.event.pull_request.labels.*.name, 'loopward:needs-human')))
  && 'No verdict needed' || 'Request a verdict' }}

on:
  pull_request:
    types: [opened, reopened, synchronize, edited, labeled, unlabeled, ready_for_review, converted_to_draft, closed]
  pull_request_review:
    types: [submitted, dismissed]
  pull_request_review_comment:
  merge_group:

permissions: {}

jobs:
  relay:
    name: Pass the event on
    # Always false. A skipped job takes no runner and is not billed, and its run still completes.
    if: github.event_name == 'none'
    runs-on: ubuntu-latest
    timeout-minutes: 5
    steps:
      - run: echo "The verdict is the commit status named loopward."
