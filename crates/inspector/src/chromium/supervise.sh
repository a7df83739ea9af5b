#!/bin/sh
# Runs Chromium and cleans up after it, even when Muster is no longer there to do so.
# Usage: supervise.sh PROFILE PROGRAM [SWITCH]..., as the leader of a new process group.

profile=$1
shift
trap '' PIPE

# Chromium speaks DevTools on descriptors 3 and 4, and quits when the other end closes.
"$@" 3<&0 4>&1 </dev/null >/dev/null

# After a crash its helpers are still running, and could write to the profile again.
trap '' TERM
kill -s TERM 0
rm -rf -- "$profile"
kill -s KILL 0
