#!/bin/sh
set -e
test "$(printf '4\n-1\n10\n' | sh sum.sh)" = 13
test "$(sh sum.sh </dev/null)" = 0
