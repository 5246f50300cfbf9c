#!/usr/bin/env bash
# The Action's scan. Findings fail only the gate, so that every report is out before the step fails.
#   scan.sh report   prints annotations, writes the job summary and the SARIF file, and sets the outputs
#   scan.sh gate     exits 1 on failing findings or widened authority
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

# GitHub drops a step summary past 1 MiB.
readonly MAX_SUMMARY_BYTES=1000000

is_on() {
  case $2 in
    true | True | TRUE) return 0 ;;
    false | False | FALSE | '') return 1 ;;
    *) fail "The input '$1' must be true or false." ;;
  esac
}

read_paths() {
  local line
  paths=()
  while read -r line; do
    line=${line%$'\r'}
    [[ -z $line ]] || paths+=("$line")
  done <<<"${INPUT_PATH:-}"
  [[ ${#paths[@]} -gt 0 ]] || paths=(.)
  # The repository may be checked out below the workspace.
  folder=${paths[0]}
  [[ -d $folder ]] || folder=$(dirname -- "$folder")
}

# Sets `base` to the commit to compare with, and fetches it if the checkout lacks it.
find_base() {
  local head
  base=${BASE_COMMIT:-}
  if [[ -z ${base//0/} ]]; then
    base=
    notice "This event has no base commit, so there is no diff."
    return
  fi
  head=$(git -C "$folder" rev-parse HEAD 2>/dev/null) || fail "The input 'diff' needs a git checkout."
  # The merge that is checked out may be made on a later base than the event names.
  if [[ ${GITHUB_EVENT_NAME:-} == pull_request && $head == "${GITHUB_SHA:-}" ]]; then
    base=$(git -C "$folder" cat-file commit HEAD | awk -v named="$base" '
      /^$/ { is_message = 1 }
      !is_message && /^parent / { parents[++count] = $2 }
      END { print count == 2 ? parents[1] : named }')
  fi
  [[ $base =~ ^[0-9a-f]{40,64}$ ]] || fail "The base is not a commit id."
  git -C "$folder" cat-file -e "$base^{commit}" 2>/dev/null ||
    git -C "$folder" fetch --quiet --no-tags --depth 1 origin "$base" ||
    fail "The base commit cannot be fetched. Check out with 'fetch-depth: 0'."
}

# Runs cagelint, and returns 0 or 1 as it does. Anything else ends the job.
cagelint() {
  local status=0
  "$CAGELINT" "$@" </dev/null || status=$?
  [[ $status -le 1 ]] || fail "cagelint $1 could not run. The log has the cause."
  return $status
}

scan() {
  local options=("--min-severity=${INPUT_MIN_SEVERITY:-medium}")
  [[ -z ${INPUT_FAIL_ON:-} ]] || options+=("--fail-on=$INPUT_FAIL_ON")
  [[ -z ${INPUT_CONFIG:-} ]] || options+=("--config=$INPUT_CONFIG")
  [[ -z ${INPUT_BASELINE:-} ]] || options+=("--baseline=$INPUT_BASELINE")
  [[ -z $base ]] || options+=("--policy-from=$base")
  cagelint scan "${options[@]}" --format human --format "github=$reports/annotations" \
    --format "markdown=$reports/scan.md" --format "sarif=$reports/cagelint.sarif" \
    --format "json=$reports/scan.json" -- "${paths[@]}" || true
  cat "$reports/annotations"
}

compare() {
  local options=(--format human --format "markdown=$reports/diff.md") workspace=$PWD
  case ${INPUT_CONFIG:-} in
    '') ;;
    /* | ?:*) options+=("--config=$INPUT_CONFIG") ;;
    *) options+=("--config=$workspace/$INPUT_CONFIG") ;;
  esac
  cd -- "$folder"
  cagelint diff "${options[@]}" -- "$base" || widened=true
  cd -- "$workspace"
}

# Only a run with write access may upload, which a fork's pull request and Dependabot's push lack.
may_upload() {
  if [[ ${HEAD_REPOSITORY:-$GITHUB_REPOSITORY} != "$GITHUB_REPOSITORY" ]] ||
    [[ ${GITHUB_ACTOR:-} == 'dependabot[bot]' && ${GITHUB_EVENT_NAME:-} == push ]]; then
    notice "This run may not write to code scanning, so the SARIF file is not uploaded."
    return 1
  fi
}

report() {
  local paths folder reports count base='' widened=false upload=false
  read_paths
  if is_on upload-sarif "${INPUT_UPLOAD_SARIF:-}" && may_upload; then upload=true; fi
  if is_on diff "${INPUT_DIFF:-}"; then find_base; fi
  reports=$(mktemp -d "$RUNNER_TEMP/cagelint-reports.XXXXXX")
  # A log shows colours, though it is no terminal.
  export CLICOLOR_FORCE=1
  scan
  head -c $((MAX_SUMMARY_BYTES / 2)) "$reports/scan.md" >>"$GITHUB_STEP_SUMMARY"
  output sarif "$reports/cagelint.sarif"
  for count in total failing critical high medium low; do
    output "$count" "$(sed -n "s/^    \"$count\": \([0-9]*\),\$/\1/p" "$reports/scan.json")"
  done
  if [[ -n $base ]]; then
    compare
    head -c $((MAX_SUMMARY_BYTES / 2)) "$reports/diff.md" >>"$GITHUB_STEP_SUMMARY"
  fi
  output widened "$widened"
  output upload "$upload"
}

gate() {
  local causes=''
  [[ ${FAILING:-} =~ ^[0-9]+$ ]] || fail "The scan gave no verdict."
  [[ $FAILING == 0 ]] || causes="Findings at the threshold or above: $FAILING. "
  [[ ${WIDENED:-} != true || ${INPUT_FAIL_ON:-} == never ]] || causes+="Authority widened against the base. "
  if [[ -n $causes ]]; then
    echo "::error title=cagelint::${causes}The job summary has the report."
    exit 1
  fi
}

case ${1:-} in
  report) report ;;
  gate) gate ;;
  *) fail "usage: scan.sh report|gate" ;;
esac
