# Usage: lifeline.sh ID merged|apart PROGRAM [ARGUMENT...], as the leader of a new process group, with a pipe on descriptor 3.
#
# Runs the program, and ends all that it started once that pipe closes. Muster closes it to end a command, and the
# system closes it when Muster dies, so a time-out, a cancel and `kill -9` all end a command the same way.
id=$1
outputs=$2
shift 2
stamp=$MUSTER_END_STAMP
unset MUSTER_END_STAMP

watch() {
  trap '' HUP INT TERM
  read -r _ <&3
  # A daemon leaves the group but keeps its environment. Only Linux shows that.
  for _ in 1 2 3; do
    files=$(grep -lszx "MUSTER_COMMAND=$id" /proc/[0-9]*/environ)
    [ -n "$files" ] || break
    for file in $files; do kill -9 "${file//[!0-9]/}"; done
  done
  # After a crash, the history tells the command's changes from the user's by this time.
  [ -z "$stamp" ] || : >"$stamp"
  kill -9 0
}
(watch >/dev/null 2>&1 &)

exec 3<&-
if [ "$outputs" = merged ]; then
  # Node's "pipes" are sockets, on which `echo >/dev/stderr` fails. `cat` gives the program a real pipe, and has a
  # group of its own so that it outlives the program and passes on its last words.
  exec > >(set -m; cat <&0 2>/dev/null &) 2>&1
  # Until `cat` has that group, a program that ends at once would take it along.
  wait $! 2>/dev/null
fi
MUSTER_COMMAND=$id exec "$@"
