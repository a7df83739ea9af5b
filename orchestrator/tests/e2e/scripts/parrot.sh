#!/bin/sh
# Usage: parrot.sh start|resume SESSION PROMPT
# A scripted agent that replies with every prompt of the session, which it reads from its log.

mkdir -p logs
log=logs/$2.jsonl
case $1 in
start) [ ! -e "$log" ] ;;
resume) [ -e "$log" ] ;;
esac || exit

printf '{"type":"message","message":{"role":"user","content":"%s"}}\n' "$3" >>"$log"
sed 's/.*"content":"\(.*\)"}}/\1/' "$log"
