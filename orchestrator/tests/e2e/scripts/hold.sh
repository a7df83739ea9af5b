#!/bin/sh
# Usage: hold.sh NAME. Notes its process id under NAME, and waits until the test releases NAME.

echo $$ >>"$TMPDIR/$1"
# The folder goes with the test, so even an orphan of a failed test ends.
while [ -d "$TMPDIR" ] && [ ! -e "$TMPDIR/$1.released" ]; do
    sleep 0.05
done
