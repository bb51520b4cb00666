#!/usr/bin/env bash
# Runs the demo and the unit tests on the current Node LTS, which micromamba takes from conda-forge. All other tests run
# on the oldest Node that Muster supports. It needs a build.
set -euo pipefail
cd "$(dirname "$0")/.."

# An even major version becomes the LTS in the October after its release.
LTS=26

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
micromamba create -y -q -p "$scratch/node" -c conda-forge "nodejs=$LTS"
export PATH="$scratch/node/bin:$PATH"
[[ $(node --version) == "v$LTS".* ]]

# The home is new and no key is passed on, so the model is the scripted one.
mkdir "$scratch/home"
env -i PATH="$PATH" HOME="$scratch/home" node bin/muster.js demo >"$scratch/demo.log" 2>&1 &&
  grep -q "demo is completed" "$scratch/demo.log" &&
  test -f "$scratch/home/work/demo/duration.test.mjs" || { cat "$scratch/demo.log"; exit 1; }
# Node's own warnings, such as of a deprecated API, would reach every user of this version.
if grep -E "^\(node:[0-9]+\)" "$scratch/demo.log"; then exit 1; fi
echo "The demo runs on Node $(node --version)."

npm run test:unit
