#!/bin/sh
# A scripted agent whose prompt, on standard input, is the shell commands that it acts out.

record() {
    printf '{"type":"message","message":{%s}}\n' "$1" >>session.jsonl
}

# call TOOL [failed]: logs a call through the wrapper, which itself always reports success.
call() {
    calls=$((${calls:-0} + 1))
    id=\"$MUSTER_SCENARIO-$calls\"
    record '"role":"assistant","content":[{"type":"toolCall","id":'"$id"',"name":"tool_call","arguments":{"id":"'"$1"'","args":{"call":'"$calls"'}}}]'
    record '"role":"toolResult","toolCallId":'"$id"',"toolName":"tool_call","isError":false,"content":[],"details":{"tool":{"name":"'"$1"'"},"result":{"content":[],"details":{"status":"'"${2:-succeeded}"'"}}}'
}

# site FOLDER [ID]: writes a page whose button reveals the element ID. Only `offer` is there.
site() {
    mkdir -p "$1"
    cat >"$1/index.html" <<PAGE
<button onclick="document.getElementById('${2:-offer}').hidden = false">Show</button>
<h2 id="offer" hidden>Offer</h2>
PAGE
}

record '"role":"user","content":"Act as '"$MUSTER_SCENARIO"' says."'
eval "$(cat)"
record '"role":"assistant","stopReason":"stop","content":[{"type":"text","text":"Done."}]'
echo Done.
