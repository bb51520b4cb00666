#!/usr/bin/env bash
# Proves the three ways to a first run, each from the last commit and in a new home: a clone, a tarball, a git URL.
set -euo pipefail
repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"

# The home is new and no key is passed on, so the model is the scripted one. npm keeps its own settings.
runs_demo() {
  local name=$1 home="$scratch/home-$1"
  shift
  mkdir "$home"
  "$@" "$home" >"$name.log" 2>&1 || { cat "$name.log"; exit 1; }
  grep -q "demo is completed" "$name.log"
  test -f "$home/work/demo/duration.test.mjs"
  echo "The demo runs from $name."
}
installed() { env -i PATH="$PATH" HOME="$2" "$1/bin/muster" demo; }
started() {
  echo "{ paths: { projectsRoot: '$1/work' } }" >"$1/muster.json"
  (cd clone && env -u MUSTER_MODEL -u OPENAI_BASE_URL $(compgen -e | sed -n 's/.*_API_KEY$/-u &/p') MUSTER_HOME="$1" npm start)
}

git clone -q "$repository" clone
runs_demo clone started
(cd clone && npm start -- run --help) | grep "Usage: muster run" >/dev/null

install_packed() {
  npm install --loglevel error -g --prefix "$scratch/from-$1" ./muster-*.tgz >/dev/null
  rm muster-*.tgz
  runs_demo "$1" installed "$scratch/from-$1"
}

(cd clone && npm pack --loglevel error --pack-destination "$scratch" >/dev/null)
rm -rf clone
install_packed tarball

# Given the URL itself, `npm install -g` builds by a second global install into the same folder, and the two race.
npm pack --loglevel error "git+file://$repository" >/dev/null
install_packed git
