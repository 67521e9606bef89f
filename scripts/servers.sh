# Starts and stops the test servers. Sourced by scripts/test.
#
# Each scripts/servers/NAME.sh runs in a subshell with $DIR as its own empty folder. It starts its
# server, and tells the tests about it with `publish`. If it fails, it is named as not run.

source scripts/tools.sh

SCRATCH=$(mktemp -d)
chmod 755 "$SCRATCH" # PostgreSQL runs as another user when we are root.
touch "$SCRATCH/env" "$SCRATCH/stop"
export CUBBYDB_LACKS=$SCRATCH/lacks
unset "${!PG@}" # libpq's variables would lead the tests to other servers.

stop_servers() {
  local commands line
  mapfile -t commands <"$SCRATCH/stop"
  for line in "${commands[@]}"; do eval "$line" >/dev/null 2>&1 || true; done
  rm -rf "$SCRATCH"
}
trap stop_servers EXIT

# publish NAME VALUE: sets a variable for the tests.
publish() { printf 'export %s=%q\n' "$1" "$2" >>"$SCRATCH/env"; }

# on_exit COMMAND...: runs when the tests are over.
on_exit() { { printf '%q ' "$@"; echo; } >>"$SCRATCH/stop"; }

# background COMMAND...: runs a server until the tests are over.
background() {
  "$@" </dev/null &
  on_exit kill "$!"
}

listening() { (: <"/dev/tcp/127.0.0.1/$1") 2>/dev/null; }

# A port below the range that the kernel hands to clients, so that none takes it first.
free_port() {
  local port
  while port=$((20000 + RANDOM % 12000)) && listening "$port"; do :; done
  echo "$port"
}

# wait_for COMMAND...: until it succeeds, for at most a minute.
wait_for() {
  local deadline=$((SECONDS + 60))
  until "$@"; do
    ((SECONDS < deadline)) || return 1
    sleep 0.1
  done
}

start_servers() {
  local file name status
  for file in scripts/servers/*.sh; do
    name=$(basename "$file" .sh)
    [[ -f $file && " ${SERVERS-$name} " == *" $name "* ]] || continue
    echo "== starting $name"
    mkdir "$SCRATCH/$name"
    # Inside an `if` or before `||`, bash would ignore `set -e` in the subshell.
    set +e
    (set -e; DIR=$SCRATCH/$name; source "$file") >"$SCRATCH/$name.log" 2>&1
    status=$?
    set -e
    if ((status)); then
      tail -n 20 "$SCRATCH/$name.log" >&2
      ((status == LACKING)) || lacks "It did not start" "The end of its log is under \"== starting $name\"" || true
      note_lacks "the tests that need $file"
    fi
    source "$SCRATCH/env"
  done
}
