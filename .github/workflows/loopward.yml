# Judges pull requests and publishes the commit status "loopward". Require that
# status in branch protection, not this job.
#
# Every trigger below runs this file as it is on the default branch, so no pull
# request can edit it to reach the token or the key. Add no checkout of one.
name: loopward

on:
  workflow_run:
    # Also list each workflow whose reports the policy expects.
    workflows: [loopward relay]
    types: [completed]
  issue_comment:
    types: [created, edited, deleted]
  schedule: # covers lost events, and those that GitHub holds or does not send
    - cron: "23 */4 * * *"
  workflow_dispatch:
    inputs:
      pull-request:
        description: The pull request's number. Leave empty to sweep the open ones.

permissions: {}

jobs:
  publish:
    name: Publish the verdict
    # Other comments, and runs that belong to no pull request, start no job. GitHub holds the
    # relay for a pull request by Copilot or by a workflow, so there any user's comment starts one.
    if: >-
      github.event_name == 'schedule' || github.event_name == 'workflow_dispatch' ||
      (github.event.issue.pull_request && github.event.sender.type != 'Bot' &&
      (contains(format('{0} {1}', github.event.comment.body, github.event.changes.body.from), 'loopward') ||
      github.event.issue.user.login == 'Copilot' || github.event.issue.user.login == 'github-actions[bot]')) ||
      (startsWith(github.event.workflow_run.event, 'pull_request') && github.event.workflow_run.display_title != 'No verdict needed') ||
      github.event.workflow_run.event == 'merge_group' ||
      (github.event.workflow_run.event == 'push' && github.event.workflow_run.head_branch != github.event.repository.default_branch)
    # A new run replaces the one that waits in its group. So a run joins a pull
    # request's group only if it is sure to look at that pull request.
    concurrency:
      group: >-
        loopward-${{ startsWith(github.event.comment.body, '/loopward') && github.event.issue.number ||
        github.event.inputs.pull-request ||
        github.event.workflow_run.head_repository.id == github.event.repository.id &&
        github.event.workflow_run.pull_requests[0].base.repo.id == github.event.repository.id &&
        github.event.workflow_run.pull_requests[0].number ||
        github.event.workflow_run.head_sha || github.event.schedule || github.run_id }}
    runs-on: ubuntu-latest
    timeout-minutes: 60
    permissions:
      contents: read # the change and the policy
      statuses: write # the gate
      checks: write # the audit and its annotations
      pull-requests: write # the comment, the review and the label
      issues: read # linked issues
      actions: read # reports from other workflows
    steps:
      # On these events a plain checkout is the default branch, so loopward is judged by its merged self.
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: ./
        with:
          api-key: ${{ secrets.LOOPWARD_API_KEY }} # needed once the policy names a model
