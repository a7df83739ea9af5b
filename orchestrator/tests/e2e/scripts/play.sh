#!/bin/sh
# Passes or fails by a script of letters, one for each attempt. The last letter repeats.

script=$(cat "$MUSTER_SCENARIO-$MUSTER_HOST" 2>/dev/null) || exit 0
letter=$(printf %s "$script" | cut -c "1-$MUSTER_ATTEMPT" | sed 's/.*\(.\)/\1/')
[ "$letter" = p ] || { echo "error: $letter" && exit 1; }
