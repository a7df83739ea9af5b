# shellcheck shell=sh
# The scripted agent's tools. They act on real files, and log each call as OpenClaw would.

log=session.jsonl
calls=0

json() {
    printf '"%s"' "$(printf %s "$1" | tr '\n' ' ' | sed 's/[\\"]/\\&/g')"
}

record() {
    [ -f $log ] || echo "{\"type\":\"session\",\"version\":3,\"id\":\"$MUSTER_SESSION\"}" >$log
    printf '{"type":"message","message":{%s}}\n' "$1" >>$log
}

hear() {
    record "\"role\":\"user\",\"content\":$(json "$1")"
}

answer() {
    record "\"role\":\"assistant\",\"stopReason\":\"stop\",\"content\":[{\"type\":\"text\",\"text\":$(json "$1")}]"
    printf '%s\n' "$1"
}

# call TOOL ARGUMENT: runs the tool through the tool_call wrapper, and leaves its words in $said.
# The wrapper itself reports success even when the tool inside it fails.
call() {
    calls=$((calls + 1))
    id=\"$MUSTER_SCENARIO-$calls\"
    record "\"role\":\"assistant\",\"stopReason\":\"toolUse\",\"content\":[{\"type\":\"toolCall\",\"id\":$id,\
\"name\":\"tool_call\",\"arguments\":{\"id\":\"$1\",\"args\":{\"input\":$(json "$2")}}}]"

    if said=$("run_$1" "$2"); then status=succeeded; else status=failed; fi
    content="[{\"type\":\"text\",\"text\":$(json "$said")}]"
    record "\"role\":\"toolResult\",\"toolCallId\":$id,\"toolName\":\"tool_call\",\"isError\":false,\
\"content\":$content,\"details\":{\"tool\":{\"name\":\"$1\"},\
\"result\":{\"content\":$content,\"details\":{\"status\":\"$status\"}}}"
    [ $status = succeeded ]
}

page=site-$MUSTER_MARKER/index.html

run_write() {
    mkdir -p "${page%/*}" && printf '%s\n' "$1" >"$page" && echo "Wrote $page."
}

run_read() {
    cat "$1"
}

run_edit() {
    edited=$(sed "$1" "$page") && run_write "$edited"
}

run_tool_describe() {
    echo "Unknown tool id: tool_describe"
    return 1
}

# Stands in for the product's own page inspector, which is not Muster's. What it says to a
# malformed request is the one thing that the demo's two commits differ in.
run_inspect() {
    case $1 in
    *'"locator"'*) ;;
    *) cat "$MUSTER_TREE/advice.txt" && return 1 ;;
    esac
    if grep -q "remove('tucked-away')" "$page"; then
        echo "The click reveals the card."
    else
        echo "The click removes a class that the card does not have." && return 1
    fi
}
