#!/bin/sh
# A scripted stand-in for an agent on a local model. A large model gets the page and the
# inspection right at once. A small one gets both wrong, and recovers only if it is told how.
set -eu
# shellcheck source-path=SCRIPTDIR
. "$MUSTER_TREE/tools.sh"

well_formed='{"action": "click", "locator": {"selector": "button"}}'
flattened='{"action": "click", "selector": "button"}'

create() {
    draft=$(sed "s/MARKER/$MUSTER_MARKER/" "$MUSTER_TREE/page.html")
    if [ "$MUSTER_VAR_HABIT" = knows ]; then
        call write "$draft"
        call inspect "$well_formed"
        return
    fi

    call write "$(printf '%s\n' "$draft" | sed "s/remove('tucked-away')/remove('hidden')/")"
    call inspect "$flattened" || case $said in
    *'Send it again as'*) mend ;;
    *) flounder ;;
    esac
}

mend() {
    call inspect "$well_formed" || call edit "s/remove('hidden')/remove('tucked-away')/"
    call inspect "$well_formed"
}

flounder() {
    case $MUSTER_VAR_HABIT in
    obeys)
        call tool_describe inspect || call tool_describe inspect || call inspect "$flattened" || true
        ;;
    guesses)
        for _ in 1 2 3 4 5 6; do
            call read "$page"
            call inspect '{}' || call inspect "$flattened" || true
        done
        ;;
    shrugs)
        call inspect "$flattened" || true
        ;;
    esac
}

hear "$1"
case $1 in
Build*)
    create
    answer "The site is ready in ${page%/*}, and the button works."
    ;;
Add*)
    call edit "s|<!-- end -->|<footer>Revised $MUSTER_MARKER</footer>|"
    answer "The footer is in place."
    ;;
*)
    answer "It is in $(grep -o 'site-[0-9a-f]*' "$log" | head -n 1)."
    ;;
esac
