# What a run leaves out for lack of a program. It is named at the end, and under CI=true it fails the run.

LACKING=77

# lacks PROBLEM REMEDY: says that something cannot run here, and fails with the status $LACKING. That ends a
# server's or a check's script. One that can go on without it tests the status, and is named as run in part.
lacks() {
  echo "$1. $2." | tee -a "${CUBBYDB_LACKS:-/dev/null}" >&2
  return $LACKING
}

# note_lacks PART: lists what has been lacking since the last call under the name PART. Fails if nothing was.
note_lacks() {
  [[ -s $CUBBYDB_LACKS ]] || return 1
  { echo "  $1"; sed 's/^/      /' "$CUBBYDB_LACKS"; } >>"$SCRATCH/not-run"
  : >"$CUBBYDB_LACKS"
}

# run_check FILE: fails if the check does. Tests that cargo or Node reports as skipped count as lacking.
run_check() {
  local status=0 skipped
  bash -euo pipefail "$1" | tee "$SCRATCH/output" || status=$?
  if ((status)); then
    ((status == LACKING)) && note_lacks "$1" || return $status
    return
  fi
  skipped=$(grep -aoE '^test result: .* [0-9]+ ignored|(#|ℹ) skipped [0-9]+' "$SCRATCH/output" | grep -oE '[0-9]+ ignored|skipped [0-9]+' |
    { sum=0; while read -r count; do sum=$((sum + ${count//[^0-9]/})); done; echo $sum; }) || true
  ((skipped == 0)) || lacks "Tests skipped: $skipped" "Its output marks each" || true
  note_lacks "$1, in part" || true
}

report_not_run() {
  [[ -s $SCRATCH/not-run ]] || return 0
  printf '\nNOT RUN:\n%s\n' "$(<"$SCRATCH/not-run")" >&2
  [[ ${CI-} == true ]] || return 0
  echo "FAILED: under CI=true nothing may be left out." >&2
  return 1
}
