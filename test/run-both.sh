#!/usr/bin/env bash
# Runs segops-run with each lowering. Prints its output and exit status, and
# fails if the lowerings disagree or if a successful call leaves memory behind.
run() {
  timeout 120 segops-run "$@" --trace 2>&1 | sed -E '/remark: .*(tasks|, 0 blocks not released)$/d'
  echo "exit ${PIPESTATUS[0]}"
}
tuned=$(run "$@" --lowering=tuned)
portable=$(run "$@" --lowering=portable)
echo "$tuned"
if [[ $tuned != "$portable" || $tuned == *"not released"* ]]; then
  printf 'tuned:\n%s\nportable:\n%s\n' "$tuned" "$portable" >&2
  exit 1
fi
