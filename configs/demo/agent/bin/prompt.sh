#!/bin/sh
# Prints the system prompt, which is made of the skills.
set -eu

cat skills/*.md
