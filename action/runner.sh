# shellcheck shell=bash
# Talks to the runner. No message quotes an input, which could hold a workflow command.

fail() {
  echo "::error title=cagelint::$1"
  exit 2
}

notice() {
  echo "::notice title=cagelint::$1"
}

warning() {
  echo "::warning title=cagelint::$1"
}

output() {
  [[ $2 != *[$'\r\n']* ]] || fail "The value of '$1' holds a line break."
  echo "$1=$2" >>"$GITHUB_OUTPUT"
}
