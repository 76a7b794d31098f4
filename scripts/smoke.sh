#!/usr/bin/env bash
# Usage: scripts/smoke.sh published|unchanged PULL-REQUEST AUDIT.JSON
# Verifies what a run of the Action published on GitHub, using gh so that the result is
# independent of loopward's client. The smoke workflow calls it.
set -euo pipefail

step=$1
pull=$2
audit=$3
repo=repos/$GITHUB_REPOSITORY
head=$(jq -r .subject.head "$audit")

assert_equal() {
  if [[ $2 != "$3" ]]; then
    echo "FAIL $1: got '$2', expected '$3'"
    exit 1
  fi
  echo "ok   $1"
}

list_items() { gh api --paginate "$repo/$1" | jq -c "$2"; }
list_statuses() { list_items "commits/$head/statuses" '.[] | select(.context == "loopward") | {id, state, target_url}'; }
list_comments() { list_items "issues/$pull/comments" '.[] | select(.user.login == "github-actions[bot]") | {html_url, updated_at}'; }
list_check_runs() { list_items "commits/$head/check-runs?filter=all" '.check_runs[] | select(.name == "loopward audit") | {id}'; }
list_published() { list_statuses && list_comments && list_check_runs && list_items "pulls/$pull/comments" '.[] | {id}'; }

check_published() {
  local expected link id
  expected=$(jq -r 'if .pending then "pending" else {pass: "success", blocked: "failure", "needs-human": "pending", incomplete: "error"}[.outcome] end' "$audit")
  assert_equal "the head was judged" "$head" "$(gh api "$repo/pulls/$pull" | jq -r .head.sha)"
  assert_equal "no file went unreviewed" "$(jq '[.files[] | select(.status == "unreviewed")] | length' "$audit")" 0
  assert_equal "the status is the verdict" "$(list_statuses | jq -rs '.[0].state')" "$expected"
  link=$(list_statuses | jq -rs '.[0].target_url')
  assert_equal "the status links to a comment" "$(list_comments | jq -s --arg anchor "#${link##*#}" 'any(.html_url | endswith($anchor))')" true
  assert_equal "there is a check run" "$(list_check_runs | jq -s 'length > 0')" true

  id=$(list_items "actions/runs/$GITHUB_RUN_ID/artifacts" ".artifacts[] | select(.name | endswith($(jq .run.id "$audit"))) | .id")
  gh api "$repo/actions/artifacts/$id/zip" >"$RUNNER_TEMP/audit.zip"
  assert_equal "the artifact contains the record" "$(unzip -p "$RUNNER_TEMP/audit.zip" audit.json | sha256sum)" "$(sha256sum <"$audit")"
  loopward replay "$RUNNER_TEMP/audit.zip"
  list_published >"$RUNNER_TEMP/published"
}

check_unchanged() {
  assert_equal "the model was not called again" "$(jq .usage.calls "$audit")" 0
  assert_equal "nothing was posted or edited" "$(list_published)" "$(<"$RUNNER_TEMP/published")"
}

case $step in
published) check_published ;;
unchanged) check_unchanged ;;
*) sed -n '2s/^# //p' "$0" >&2 && exit 2 ;;
esac
