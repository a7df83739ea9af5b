#!/bin/sh
set -e
printf 'a\nb' >open.txt
printf 'a\nb\n' >closed.txt
test "$(sh count.sh open.txt)" -eq 2
test "$(sh count.sh closed.txt)" -eq 2
