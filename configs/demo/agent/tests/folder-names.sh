#!/bin/sh
# Tests bin/folder-name.sh, and reports in TAP.
count=0
failures=0

expect() {
    count=$((count + 1))
    found=$(sh bin/folder-name.sh "$2")
    if [ "$found" = "$3" ]; then
        echo "ok $count - $1"
    else
        failures=$((failures + 1))
        echo "not ok $count - $1"
        printf '  ---\n  message: expected %s, found %s\n  ...\n' "$3" "$found"
    fi
}

echo 'TAP version 13'
expect 'a word stays as it is' 'festival' festival
expect 'capitals are lowered' 'Festival' festival
expect 'a space becomes a hyphen' 'Harbour Lights' harbour-lights
expect 'digits are kept' 'Pier 39' pier-39
expect 'punctuation and a space become one hyphen' 'Boats, brass' boats-brass
expect 'no name leaves the workspace' '../secrets' secrets
echo "1..$count"
[ "$failures" = 0 ]
