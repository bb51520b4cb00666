#!/usr/bin/env bash
# Runs the real Claude Code, Codex and Gemini CLI against a scripted model. They are installed outside the project, and
# run in a network namespace that has only loopback, so they can reach no provider and send no telemetry. Linux only.
set -euo pipefail
cd "$(dirname "$0")/../.."

if ! type unshare ip >/dev/null 2>&1; then
  echo "This needs Linux, with unshare (util-linux) and ip (iproute2)." >&2
  exit 1
fi

agents=$(bash test/agents/install.sh)

namespaces=(--net)
[ "$(id -u)" = 0 ] || namespaces+=(--map-root-user)
PATH="$agents:$PATH" exec unshare "${namespaces[@]}" sh -c \
  'ip link set lo up && exec node_modules/.bin/vitest run --config test/agents/vitest.config.js "$@"' sh "$@"
