#!/bin/sh
# One step of the soak's chain. It waits at a gate, so that a fault can be made to land in it.
# The rounds of controls have no gates.

gate="$TMPDIR/$MUSTER_ROUND-$MUSTER_SCENARIO"
echo $$ >>"$gate-$MUSTER_HOST"
while [ -e "$TMPDIR/$MUSTER_ROUND.gated" ] && [ ! -e "$gate.open" ]; do
    sleep 0.05
done

# No two runs print the same, so evidence that is stored twice would show.
echo "$MUSTER_SCENARIO on $MUSTER_HOST, as $MUSTER_MARKER"
# A job that started again in the middle of its chain, or in an old workspace, would fail here.
echo "$MUSTER_SCENARIO" >>"$MUSTER_WORKSPACE/steps"
[ "$(wc -l <"$MUSTER_WORKSPACE/steps")" -eq "$1" ] || exit 9
! grep -qsx "$MUSTER_SCENARIO $MUSTER_HOST" bugs
