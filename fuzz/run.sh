#!/usr/bin/env bash
# usage: fuzz/run.sh scan|fix SECONDS
set -euo pipefail
cd "$(dirname "$0")/.."

corpus=fuzz/corpus/$1
mkdir -p "$corpus"
git -C fixtures ls-files | while read -r file; do
  { echo "$file" && cat "fixtures/$file"; } >"$corpus/seed-${file//\//-}"
done
cargo fuzz run --sanitizer none "$1" "$corpus" -- -max_total_time="$2" -max_len=4096 -timeout=10
