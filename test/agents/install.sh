#!/usr/bin/env bash
# Installs Claude Code, Codex and Gemini CLI outside the project, unless they are there. Prints the folder of their commands.
set -euo pipefail

AGENTS=(
  @agentclientprotocol/claude-agent-acp@0.117.1
  @agentclientprotocol/codex-acp@2.13.0
  @openai/codex@0.172.0
  @google/gemini-cli@0.72.0
)

prefix="${XDG_CACHE_HOME:-$HOME/.cache}/muster-test-agents"
if [ "$(cat "$prefix/installed" 2>/dev/null)" != "${AGENTS[*]}" ]; then
  mkdir -p "$prefix"
  npm install --prefix "$prefix" --save-exact --ignore-scripts --no-audit --no-fund --loglevel error "${AGENTS[@]}" >&2
  echo "${AGENTS[*]}" >"$prefix/installed"
fi
echo "$prefix/node_modules/.bin"
