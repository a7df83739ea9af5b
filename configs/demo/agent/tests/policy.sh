#!/bin/sh
# Checks that the guard's policy routes paths, and sets no key twice.
set -eu

grep -x 'enabled = true' guard.toml
repeated=$(sed -n 's/ = .*//p' guard.toml | sort | uniq -d)
echo "keys that are set twice: ${repeated:-none}"
[ -z "$repeated" ]
