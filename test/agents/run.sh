#!/usr/bin/env bash
# Runs the real Claude Code, Codex and Gemini CLI against a scripted model. They are installed outside the project, and
# run in a network namespace that has only loopback, so they can reach no provider and send no telemetry. Linux only.
set -euo pipefail
cd "$(dirname "$0")/../.."

AGENTS=(
  @agentclientprotocol/claude-agent-acp@0.117.1
  @agentclientprotocol/codex-acp@2.13.0
  @openai/codex@0.172.0
  @google/gemini-cli@0.72.0
)

if ! type unshare ip >/dev/null 2>&1; then
  echo "This needs Linux, with unshare (util-linux) and ip (iproute2)." >&2
  exit 1
fi

prefix="${XDG_CACHE_HOME:-$HOME/.cache}/muster-test-agents"
if [ "$(cat "$prefix/installed" 2>/dev/null)" != "${AGENTS[*]}" ]; then
  mkdir -p "$prefix"
  npm install --prefix "$prefix" --save-exact --ignore-scripts --no-audit --no-fund --loglevel error "${AGENTS[@]}"
  echo "${AGENTS[*]}" >"$prefix/installed"
fi

namespaces=(--net)
[ "$(id -u)" = 0 ] || namespaces+=(--map-root-user)
PATH="$prefix/node_modules/.bin:$PATH" exec unshare "${namespaces[@]}" sh -c \
  'ip link set lo up && exec node_modules/.bin/vitest run --config test/agents/vitest.config.js "$@"' sh "$@"
