#!/usr/bin/env bash
# The Action's scan. Findings fail only the gate, so that every report is out before the step fails.
#   scan.sh report   prints annotations, writes the job summary and SARIF, and sets the outputs
#   scan.sh gate     exits 1 on failing findings, or on widenings that are not approved
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"
# shellcheck source=action/base.sh
source "$GITHUB_ACTION_PATH/action/base.sh"

# GitHub drops a step summary past 1 MiB, and two reports share it.
readonly MAX_REPORT_BYTES=500000
# Code scanning rejects a larger gzipped file, and shows no more results.
readonly MAX_SARIF_BYTES=10000000
readonly MAX_SHOWN_RESULTS=5000
readonly LABEL_PREFIX=cagelint:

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
  [[ -d $folder ]] || folder=.
  checkout=$(git -C "$folder" rev-parse --show-toplevel 2>/dev/null) || checkout=$workspace
}

absolute() {
  case $1 in
    /* | ?:*) echo "$1" ;;
    *) echo "$workspace/$1" ;;
  esac
}

# The codes in the pull request's labels. `LABELS` is a JSON list of their names.
approval_codes() {
  grep -oE "(^|[[,[:space:]])\"${LABEL_PREFIX}[0-9a-f]+\"" <<<"${LABELS:-}" |
    sed 's/.*://; s/"//' || true
}

# A field of the `summary` in one of cagelint's JSON reports.
summary_field() {
  sed -n "s/^    \"$2\": \"\{0,1\}\([0-9a-z]*\)\"\{0,1\},\{0,1\}\$/\1/p" "$reports/$1.json"
}

# Runs cagelint. Only a failure to run ends the job.
cagelint() {
  local status=0
  "$CAGELINT" "$@" </dev/null || status=$?
  [[ $status -le 1 ]] || fail "cagelint $1 could not run. The log has the cause."
}

compare() {
  local options=(--format human --format "markdown=$reports/diff.md" --format "json=$reports/diff.json")
  local path code
  [[ -z ${INPUT_CONFIG:-} ]] || options+=("--config=$(absolute "$INPUT_CONFIG")")
  [[ -z ${INPUT_BASELINE:-} ]] || options+=("--baseline=$(absolute "$INPUT_BASELINE")")
  if [[ -n ${INPUT_DIFF_FAIL_ON:-} ]]; then
    options+=("--fail-on=$INPUT_DIFF_FAIL_ON")
  elif [[ ${INPUT_FAIL_ON:-} == never ]]; then
    options+=(--fail-on=never)
  fi
  for path in "${paths[@]}"; do options+=("--path=$(absolute "$path")"); done
  for code in $(approval_codes); do options+=("--approve=$code"); done
  cagelint diff "${options[@]}" -- "$diff_base"

  [[ $(summary_field diff widening) == 0 ]] || widened=true
  [[ $(summary_field diff passed) == true ]] || blocked=true
  approved=$(summary_field diff approved)
  [[ $widened == false ]] || label=$LABEL_PREFIX$(summary_field diff approval_code)
  if [[ $blocked == true && ${GITHUB_EVENT_NAME:-} == pull_request* ]]; then
    printf '%s\n\n' "A maintainer can approve exactly these widenings with the label \`$label\`." >>"$reports/diff.md"
  fi
}

scan() {
  local options=("--min-severity=${INPUT_MIN_SEVERITY:-medium}")
  [[ -z ${INPUT_FAIL_ON:-} ]] || options+=("--fail-on=$INPUT_FAIL_ON")
  [[ -z ${INPUT_CONFIG:-} ]] || options+=("--config=$INPUT_CONFIG")
  [[ -z ${INPUT_BASELINE:-} ]] || options+=("--baseline=$INPUT_BASELINE")
  # An approval covers each way in which the change loosens the policy, so that policy then holds.
  [[ -z $policy_base || $approved == true ]] || options+=("--policy-from=$policy_base")
  cagelint scan "${options[@]}" --format human --format "github=$reports/annotations" \
    --format "markdown=$reports/scan.md" --format "sarif=$reports/cagelint.sarif" \
    --format "json=$reports/scan.json" -- "${paths[@]}"
  cat "$reports/annotations"
}

# Says why not, if the SARIF file cannot be uploaded. A fork's `pull_request` run may upload.
can_upload() {
  local sarif=$reports/cagelint.sarif
  if [[ ${GITHUB_ACTOR:-} == 'dependabot[bot]' && ${GITHUB_EVENT_NAME:-} == push ]]; then
    notice "Dependabot's push may not write to code scanning, so the SARIF file is not uploaded."
    return 1
  elif [[ ${GITHUB_EVENT_NAME:-} == pull_request_target ]]; then
    notice "This event's results would count as the base branch's, so the SARIF file is not uploaded."
    return 1
  elif (($(gzip -c "$sarif" | wc -c) > MAX_SARIF_BYTES)); then
    warning "The SARIF file is past code scanning's 10 MB, so it is not uploaded. Raise 'min-severity'."
    return 1
  fi
  if (($(grep -c '^ *"ruleId":' "$sarif") > MAX_SHOWN_RESULTS)); then
    warning "Code scanning shows only the worst $MAX_SHOWN_RESULTS results. The SARIF file has more."
  fi
}

report() {
  local workspace=$PWD paths folder checkout reports count part policy_base='' diff_base=''
  local wants_diff=false wants_upload=false upload=false
  local widened=false approved=false blocked=false label=''
  if is_on diff "${INPUT_DIFF:-}"; then wants_diff=true; fi
  if is_on upload-sarif "${INPUT_UPLOAD_SARIF:-}"; then wants_upload=true; fi
  read_paths
  reports=$(mktemp -d "$RUNNER_TEMP/cagelint-reports.XXXXXX")
  # A log shows colours, though it is no terminal.
  export CLICOLOR_FORCE=1

  cd -- "$checkout"
  if lacks_pull_request; then
    local advice="The checkout is not the pull request. Give actions/checkout its head commit as 'ref'."
    if [[ $wants_diff == true ]]; then fail "$advice"; else warning "$advice"; fi
  fi
  [[ $wants_diff == false ]] || find_bases
  [[ -z $diff_base ]] || compare
  cd -- "$workspace"
  scan

  for part in scan diff; do
    [[ ! -f $reports/$part.md ]] || head -c $MAX_REPORT_BYTES "$reports/$part.md" >>"$GITHUB_STEP_SUMMARY"
  done
  if [[ $wants_upload == true ]] && can_upload; then upload=true; fi

  for count in total failing critical high medium low; do
    output "$count" "$(summary_field scan "$count")"
  done
  output sarif "$reports/cagelint.sarif"
  output checkout "$checkout"
  output upload "$upload"
  output widened "$widened"
  output approved "$approved"
  output blocked "$blocked"
  output label "$label"
}

gate() {
  local causes=''
  [[ ${FAILING:-} =~ ^[0-9]+$ && ${BLOCKED:-} =~ ^(true|false)$ ]] || fail "The scan gave no verdict."
  [[ $FAILING == 0 ]] || causes="Findings at the threshold or above: $FAILING. "
  if [[ $BLOCKED == true ]]; then
    causes+="Authority widened against the base. "
    [[ ${GITHUB_EVENT_NAME:-} != pull_request* ]] || causes+="The label ${LABEL:-} approves that. "
  fi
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
