#!/usr/bin/env bash
# Usage: run-tests.sh PROGRAM...
# Runs cmocka programs side by side. Prints a line for each, and the whole log of one that fails.
set -uo pipefail

export G_SLICE=always-malloc G_DEBUG=fatal-criticals
printf '%s\0' "$@" | xargs -0 -n1 -P"$(nproc)" bash -c 'timeout 300 "$0" >"$0.log" 2>&1; echo $? >"$0.status"'

passed=0
failed=0
for program in "$@"; do
    count=$(grep -c '^\[       OK \]' "$program.log")
    passed=$((passed + count))
    if [ "$(cat "$program.status")" = 0 ] && [ "$count" -gt 0 ]; then
        echo "ok    $program ($count)"
    else
        cat "$program.log"
        echo "FAIL  $program"
        failed=$((failed + 1))
    fi
done
echo "$passed passed, $failed failed"
[ "$failed" -eq 0 ]
