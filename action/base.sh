# shellcheck shell=bash
# Finds the commits that a change is held to. Every function runs in the checkout's folder.

# How much history is fetched in search of a merge base, before all of it is.
readonly FIRST_DEPTH=200

has_commit() {
  git cat-file -e "$1^{commit}" 2>/dev/null
}

fetch() {
  git fetch --quiet --no-tags "$@"
}

# Reads the commit itself, since a shallow clone hides its parents from `git rev-parse`.
parents_of_head() {
  git cat-file commit HEAD | sed -n '/^$/q; s/^parent //p'
}

# Whether the checkout is a pull request's head merged into its base.
is_merge_checkout() {
  local head parents
  head=$(git rev-parse HEAD)
  read -r -d '' -a parents < <(parents_of_head) || true
  [[ ${#parents[@]} == 2 && $head != "${HEAD_COMMIT:-}" ]] || return 1
  [[ ${parents[1]} == "${HEAD_COMMIT:-}" ]] ||
    [[ ${GITHUB_EVENT_NAME:-} == pull_request && $head == "${GITHUB_SHA:-}" ]]
}

# `pull_request_target` checks out the base unless told otherwise, and the base always passes.
lacks_pull_request() {
  [[ ${GITHUB_EVENT_NAME:-} == pull_request_target ]] || return 1
  git rev-parse HEAD >/dev/null 2>&1 || return 1
  [[ $(git rev-parse HEAD) != "${HEAD_COMMIT:-}" ]] && ! is_merge_checkout
}

merge_base() {
  local head depth
  head=$(git rev-parse HEAD)
  for depth in "--depth=$FIRST_DEPTH" --unshallow; do
    [[ $(git rev-parse --is-shallow-repository) == true ]] || break
    if git merge-base "$1" "$head" 2>/dev/null; then return; fi
    fetch "$depth" origin "$1" "$head" || return 1
  done
  git merge-base "$1" "$head"
}

# Sets `policy_base`, whose policy holds, and `diff_base`, with which the checkout is compared.
# Both stay empty where the event has no base.
# shellcheck disable=SC2034 # scan.sh reads them
find_bases() {
  local base=${BASE_COMMIT:-} is_merged=false
  if [[ -z ${base//0/} ]]; then
    notice "This event has no base commit, so there is no diff."
    return
  fi
  git rev-parse HEAD >/dev/null 2>&1 || fail "The input 'diff' needs a git checkout."

  # The merge may have been made on a later base than the event names.
  if is_merge_checkout; then
    is_merged=true
    base=$(parents_of_head | head -n 1)
  fi
  [[ $base =~ ^[0-9a-f]{40,64}$ ]] || fail "The base is not a commit id."

  if ! has_commit "$base" && ! fetch --depth=1 origin "$base"; then
    [[ ${GITHUB_EVENT_NAME:-} == push ]] ||
      fail "The base commit cannot be fetched. Check out with 'fetch-depth: 0'."
    warning "The commit before this push cannot be fetched, as after a force push, so there is no diff."
    return
  fi

  policy_base=$base
  diff_base=$base
  # A head that is checked out alone lacks what the base has gained since the two parted. The policy
  # is still the base's latest, or a branch could choose an old and lax one.
  if [[ ${GITHUB_EVENT_NAME:-} == pull_request* && $is_merged == false ]]; then
    diff_base=$(merge_base "$base") ||
      fail "The merge base cannot be found. Check out with 'fetch-depth: 0'."
  fi
}
