#!/usr/bin/env bash
# Sets Duiyi up on first use, then runs it.
set -euo pipefail

usage() {
  cat <<'TEXT'
./launch.sh [--detach] [serve's options]   serve the page and the API; --detach leaves it in the background
./launch.sh status | stop                  ask about, or end, the running server
./launch.sh translate FILE --to LANG ...   translate from the command line
./launch.sh dedupe FILE --column NAME ...  group addresses; also match, link, parse and train
./launch.sh run PIPELINE FILE -o OUT       run several steps on a file; pipelines gives examples
./launch.sh jobs | glossary | corrections  see to stored jobs, terms and corrections; also aliases
./launch.sh doctor                         what this machine has, which model it would run, what is missing
./launch.sh test [pytest's options]        run the tests
./launch.sh setup [EXTRA]                  only set up; extras: dev, deepspeed, modelscope, onnx, piper, ray
./launch.sh COMMAND --help                 the options of a command
TEXT
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$root/.venv
run=${DUIYI_HOME:-$root}/.run
pid_file=$run/duiyi.pid url_file=$run/url log_file=$run/duiyi.log

say() { printf '%s\n' "$*" >&2; }
fail() { say "launch.sh: $*"; exit 1; }

# ---- Set-up ----

find_python() {
  local candidate
  for candidate in ${PYTHON:-python3 python3.13 python3.12 python3.11 python}; do
    if "$candidate" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null; then
      echo "$candidate"
      return
    fi
  done
  fail "Python 3.11 or newer is needed. Install it, or name it: PYTHON=/path/to/python ./launch.sh"
}

# Standard output is kept for results, since `translate -` may be the command that sets things up.
pip() { "$venv/bin/python" -m pip --disable-pip-version-check "$@" </dev/null; }

install_torch() {
  local torch
  torch=$(grep '^torch==' "$root/constraints.txt")
  # Only on Linux is PyPI's torch the CUDA build, of several GB.
  if [ "$(uname -s)" != Linux ] || nvidia-smi -L >/dev/null 2>&1; then return; fi
  say "No NVIDIA driver: looking for the CPU build of torch."
  if pip install --no-deps "$torch+cpu" >/dev/null 2>&1; then return; fi
  if pip config list | grep -q '\.index-url='; then
    say "Your pip mirror has no CPU build, so its usual, larger one is installed."
  elif ! pip install --no-deps --index-url https://download.pytorch.org/whl/cpu "$torch+cpu" >&2; then
    say "The CPU build cannot be fetched, so the usual, larger one is installed."
  fi
}

# set_up [EXTRA]: make .venv match the pinned versions. A stamp makes later calls free.
set_up() {
  local extra=${1:-} wanted stamp=$venv/.installed${1:+-$1}
  wanted=$({ echo "$root"; cat "$root/pyproject.toml" "$root/constraints.txt"; } | cksum)
  if [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ] && [ -x "$venv/bin/python" ]; then return; fi
  say "Setting up $venv. This takes a few minutes, once."
  if ! pip --version >/dev/null 2>&1; then
    local python
    python=$(find_python)
    "$python" -m venv --clear "$venv" >&2 || fail "Cannot make $venv. On Debian or Ubuntu: apt install python3-venv"
  fi
  install_torch
  pip install --constraint "$root/constraints.txt" --editable "$root${extra:+[$extra]}" >&2 ||
    fail "Installing failed, for the reason above. To use a mirror: PIP_INDEX_URL=... ./launch.sh"
  echo "$wanted" | tee "$venv/.installed" >"$stamp"
}

# set_up_for OPTIONS: with the extra that they, or the variables, ask for.
set_up_for() {
  local asked
  asked=$(printf ' %s' --parallel "${DUIYI_PARALLEL:-auto}" ${DUIYI_CLUSTER:+--cluster} "$@" "" | tr '=A-Z' ' a-z')
  case $asked in
    *" --parallel deepspeed "* | *" --parallel zero3 "*) set_up deepspeed ;;
    *" --cluster "*) set_up ray ;;
    *) set_up ;;
  esac
}

# ---- The server ----

# Process ids are reused, so the PID file also holds the start time. A process that has ended has none.
started_at() {
  if [ -r "/proc/$1/stat" ]; then
    sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }'
  else
    ps -o lstart= -p "$1" 2>/dev/null | tr -d ' ' || true
  fi
}

running_pid() {
  local pid start
  { read -r pid && read -r start; } 2>/dev/null <"$pid_file" || return 1
  [ -n "$start" ] && [ "$(started_at "$pid")" = "$start" ] && echo "$pid"
}

whereabouts() {
  if [ -s "$url_file" ]; then echo "at $(cat "$url_file") (pid $1)"; else echo "and still starting (pid $1)"; fi
}

record() { printf '%s\n%s\n' "$1" "$(started_at "$1")"; }

serve() {
  local pid detach=false options=() option
  for option in "$@"; do
    if [ "$option" = --detach ]; then detach=true; else options+=("$option"); fi
  done
  mkdir -p "$run"
  # noclobber makes the claim atomic, so of two starts at once only one goes on.
  running_pid >/dev/null || [ ! -s "$pid_file" ] || rm -f "$pid_file"
  if ! (set -o noclobber; record $$ >"$pid_file") 2>/dev/null; then
    pid=$(running_pid) || fail "Cannot write $pid_file. If Duiyi is not running, delete it."
    echo "Duiyi is already running $(whereabouts "$pid"). End it with: ./launch.sh stop"
    return
  fi
  rm -f "$url_file"
  set_up_for "$@"
  local command=("$venv/bin/duiyi" serve --ready-file "$url_file" ${options[@]+"${options[@]}"})
  $detach || exec "${command[@]}"

  : >"$log_file"
  set -m  # its own process group, so that Ctrl-C here leaves it running
  nohup "${command[@]}" >>"$log_file" 2>&1 </dev/null &
  pid=$!
  set +m
  record "$pid" >"$pid_file"
  follow_start "$pid"
}

# Show the log until the page answers or the server gives up.
follow_start() {
  local shown=0 size ended=false
  until $ended; do
    sleep 0.3
    if [ -s "$url_file" ] || ! running_pid >/dev/null; then ended=true; fi
    size=$(($(wc -c <"$log_file")))
    if [ "$size" -gt "$shown" ]; then head -c "$size" "$log_file" | tail -c "+$((shown + 1))"; fi
    shown=$size
  done
  if [ ! -s "$url_file" ]; then
    rm -f "$pid_file"
    say "Duiyi did not start. The log is $log_file"
    wait "$1"
    exit 1
  fi
  echo "It runs in the background (pid $1). Log: $log_file. End it with: ./launch.sh stop"
}

status() {
  local pid
  pid=$(running_pid) || { echo "Duiyi is not running."; exit 1; }
  echo "Duiyi is running $(whereabouts "$pid")."
}

stop() {
  local pid tenths=0 patience=$((10 * (${DUIYI_DRAIN_SECONDS:-30} + 20)))
  pid=$(running_pid) || { echo "Duiyi is not running."; return; }
  kill "$pid"
  while running_pid >/dev/null; do
    if [ $((tenths += 1)) -eq "$patience" ]; then kill -9 "$pid"; fi
    sleep 0.1
  done
  rm -f "$pid_file" "$url_file"
  echo "Duiyi has stopped."
}

case "${1:-}" in
  -h | --help | help) usage ;;
  status) status ;;
  stop) stop ;;
  setup) set_up "${2:-}" ;;
  test)
    set_up dev
    cd "$root"
    exec "$venv/bin/python" -m pytest "${@:2}"
    ;;
  *)
    case " $* " in *" --help "* | *" -h "* | *" --version "*) set_up; exec "$venv/bin/duiyi" "$@" ;; esac
    case "${1:-}" in
      serve) serve "${@:2}" ;;
      "" | -*) serve "$@" ;;
      *) set_up_for "$@"; exec "$venv/bin/duiyi" "$@" ;;
    esac
    ;;
esac
