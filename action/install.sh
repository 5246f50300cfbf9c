#!/usr/bin/env bash
# Gets the Action a cagelint: the one that it was given, else the release that its tag names, else a
# build of its own source.
#   install.sh find    sets the output `binary`, and `cache-key` if that has yet to be built
#   install.sh build   builds it
set -euo pipefail
# shellcheck source=action/runner.sh
source "$GITHUB_ACTION_PATH/action/runner.sh"

home=$RUNNER_TEMP/cagelint
name=cagelint
[[ $RUNNER_OS != Windows ]] || name=cagelint.exe

sha256() {
  if command -v sha256sum >/dev/null; then sha256sum; else shasum -a 256; fi | cut -d ' ' -f 1
}

target() {
  case $RUNNER_OS-$RUNNER_ARCH in
    Linux-X64) echo x86_64-unknown-linux-gnu ;;
    Linux-ARM64) echo aarch64-unknown-linux-gnu ;;
    macOS-X64) echo x86_64-apple-darwin ;;
    macOS-ARM64) echo aarch64-apple-darwin ;;
    Windows-X64) echo x86_64-pc-windows-msvc ;;
  esac
}

download() {
  curl --fail --silent --location --proto '=https' --retry 2 --max-time 120 --output "$2" "$1"
}

# Fails unless the workflow names a release's tag, and that release runs here. A release's files can
# be replaced, so a workflow that pins a commit never gets one. A bad checksum ends the job.
install_release() {
  local version archive release expected repository
  [[ -n $(target) ]] || return 1
  version=$(sed -n 's/^version = "\(.*\)".*/\1/p' "$GITHUB_ACTION_PATH/Cargo.toml" | head -n 1)

  # The runner unpacks an action in _actions/OWNER/REPOSITORY/REF. Inside another composite action,
  # `github.action_repository` and `github.action_ref` would name that one.
  [[ ${GITHUB_ACTION_PATH//\\//} =~ /_actions/([^/]+/[^/]+)/v"$version"/?$ ]] || return 1
  repository=${BASH_REMATCH[1]}

  archive=cagelint-v$version-$(target).tar.gz
  release=$GITHUB_SERVER_URL/$repository/releases/download/v$version
  download "$release/SHA256SUMS" "$home/SHA256SUMS" || return 1
  download "$release/$archive" "$home/archive" || return 1
  expected=$(awk -v archive="$archive" '$2 == archive { print $1 }' "$home/SHA256SUMS")
  [[ -n $expected && $(sha256 <"$home/archive") == "$expected" ]] || fail "$archive does not match its checksum."
  (cd "$home/bin" && tar -xzf ../archive "$name") && "$home/bin/$name" --version
}

# Everything that the binary is built from.
source_digest() {
  (cd "$GITHUB_ACTION_PATH" && find Cargo.toml Cargo.lock src rules -type f | LC_ALL=C sort | tr '\n' '\0' |
    xargs -0 cat) | sha256
}

find_binary() {
  local given
  if [[ -n ${INPUT_BINARY:-} ]]; then
    given=$(type -P -- "$INPUT_BINARY") || fail "The input 'binary' names no program."
    output binary "$(cd "$(dirname -- "$given")" && pwd)/$(basename -- "$given")"
    return
  fi
  mkdir -p "$home/bin"
  output binary "$home/bin/$name"
  install_release || output cache-key "cagelint-$RUNNER_OS-$RUNNER_ARCH-${ImageOS:-own}-$(source_digest)"
}

# From the Action's own folder, so that the scanned repository's Cargo and rustup settings play no part.
build() {
  command -v cargo >/dev/null || fail "Building cagelint needs Rust. Install it, use a release's tag, or set 'binary'."
  cd "$GITHUB_ACTION_PATH"
  cargo install --locked --force --path . --root "$home" --target-dir "$home/target"
}

case ${1:-} in
  find) find_binary ;;
  build) build ;;
  *) fail "usage: install.sh find|build" ;;
esac
