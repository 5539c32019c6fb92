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
./launch.sh setup [EXTRA]                  only set up; extras: cublas, dev, deepspeed, modelscope, ocr, onnx, piper, ray
./launch.sh COMMAND --help                 the options of a command
TEXT
}

root=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
venv=$root/.venv
torch_index=${TORCH_INDEX_URL:-https://download.pytorch.org/whl}
run=${DUIYI_HOME:-$root}/.run
pid_file=$run/duiyi.pid url_file=$run/url log_file=$run/duiyi.log

say() { printf '%s\n' "$*" >&2; }
fail() { say "launch.sh: $*"; exit 1; }

# ---- Python ----

# Standard output is kept for results, since `translate -` may be the command that sets things up.
pip() { "$venv/bin/python" -m pip --disable-pip-version-check "$@" </dev/null; }

# Newer and free-threaded Pythons lack wheels of the pinned packages.
has_wheels() {
  "$1" -c 'import sys, sysconfig
sys.exit(not (3, 11) <= sys.version_info[:2] <= (3, 13) or bool(sysconfig.get_config_var("Py_GIL_DISABLED")))' 2>/dev/null
}

identify() { "$1" -c 'import sys; print(sys.base_prefix, sys.version)' 2>/dev/null || true; }

find_python() {
  local candidate found="" advice="Install Python 3.13, 3.12 or 3.11, or name one: PYTHON=/path/to/python3.13 ./launch.sh"
  if [ -n "${PYTHON:-}" ]; then
    has_wheels "$PYTHON" ||
      fail "PYTHON=$PYTHON is $("$PYTHON" --version 2>/dev/null || echo "no Python"), which Duiyi cannot use. $advice"
    echo "$PYTHON"
    return
  fi
  for candidate in python3 python3.13 python3.12 python3.11 python; do
    has_wheels "$candidate" || continue
    found=${found:-$candidate}
    # Debian's Python cannot make an environment without a package of its own.
    if "$candidate" -c 'import ensurepip' 2>/dev/null; then found=$candidate && break; fi
  done
  [ -n "$found" ] || fail "Duiyi needs Python 3.11 to 3.13, and found $(python3 --version 2>/dev/null || echo none). $advice"
  echo "$found"
}

# Say at once what pip would fail on after minutes.
require_platform() {
  case $("$1" -c 'import platform; print(platform.system(), platform.machine())') in
    "Darwin x86_64") fail "torch has no build for Intel Macs, nor for an Intel Python on Apple silicon. Use deploy/Dockerfile." ;;
    "Linux aarch64")
      command -v c++ >/dev/null || fail "On ARM, pycld2 is built from source. On Debian or Ubuntu: apt install g++ python3-dev"
      ;;
  esac
}

has_environment() {
  [ -x "$venv/bin/python" ] || return 1
  if [ -n "${PYTHON:-}" ] && [ "$(identify "$PYTHON")" != "$(identify "$venv/bin/python")" ]; then return 1; fi
  # One whose set-up has never finished may have been made with a Python that cannot finish it.
  [ -f "$venv/.installed" ] || { has_wheels "$venv/bin/python" && pip --version >/dev/null 2>&1; }
}

make_environment() {
  local python
  python=$(find_python)
  require_platform "$python"
  say "Making $venv with $python."
  "$python" -m venv --clear "$venv" >&2 ||
    fail "Cannot make $venv. On Debian or Ubuntu: apt install $(basename "$python")-venv"
}

# ---- torch ----

# In order of preference, the first being PyPI's: the name, the oldest driver, and the oldest and newest compute
# capability. inference/core/nvidia.py has the same table, to explain a GPU that goes unused.
torch_builds="cu130 580 75 129
cu126 525 50 99
cu129 570 75 129"

# A line for each card: its driver and its compute capability, as in "580 86".
nvidia_cards() {
  timeout 20 nvidia-smi --query-gpu=driver_version,compute_cap --format=csv,noheader 2>/dev/null |
    awk -F, '/^[0-9]/ { print int($1), int(10 * $2 + 0.5) }' || true
}

# cards_run_by BUILD CARDS: how many of them.
cards_run_by() {
  local driver oldest newest
  read -r _ driver oldest newest < <(grep "^$1 " <<<"$torch_builds") || { echo 0; return; }
  if [ "$(uname -m)" = aarch64 ]; then oldest=80; fi
  awk "\$1 >= $driver && \$2 >= $oldest && \$2 <= $newest { cards++ } END { print cards + 0 }" <<<"$2"
}

# best_build CARDS: the first of the builds that run the most of them.
best_build() {
  local best=cpu build
  while read -r build _; do
    if [ "$(cards_run_by "$build" "$1")" -gt "$(cards_run_by "$best" "$1")" ]; then best=$build; fi
  done <<<"$torch_builds"
  echo "$best"
}

# installed_build VERSION: nothing, if that version of torch is not installed.
installed_build() {
  local record
  for record in "$venv"/lib/python*/site-packages/torch-"$1"{,+*}.dist-info; do
    [ -d "$record" ] || continue
    record=$(basename "$record" .dist-info)
    case $record in *+*) echo "${record#*+}" ;; *) echo cu130 ;; esac
  done
}

install_cpu_torch() {
  if pip install --no-deps "torch==$1+cpu" >/dev/null 2>&1; then return; fi
  if pip config list | grep -q '\.index-url='; then
    say "Your pip mirror has no CPU build, so its usual, larger one is installed."
  elif ! pip install --no-deps --index-url "$torch_index/cpu" "torch==$1+cpu" >&2; then
    say "The CPU build cannot be fetched, so the usual, larger one is installed."
  fi
}

# install_cuda_torch VERSION BUILD. Builds keep NVIDIA's libraries in the same folders, so all are written anew.
install_cuda_torch() {
  say "Installing the $2 build of torch, which fits this GPU and its driver."
  if [ "$2" = cu130 ]; then
    pip install --force-reinstall "torch===$1" >&2
  else
    pip install --force-reinstall "torch==$1+$2" >/dev/null 2>&1 ||
      pip install --force-reinstall --index-url "$torch_index/$2" "torch==$1+$2" >&2
  fi
}

# fit_torch BUILD CARDS: install that build, unless the one that is there runs as many of the cards.
fit_torch() {
  local version installed
  version=$(sed -n 's/^torch==//p' "$root/constraints.txt")
  installed=$(installed_build "$version")
  # Once for each build, so that a download which fails is not tried at every start.
  if [ -f "$venv/.installed" ] && [ "$(cat "$venv/.torch" 2>/dev/null)" = "$version $1" ]; then return; fi
  if [ -n "$installed" ]; then
    # A build that is in no table is the user's own choice.
    [ "$installed" = cpu ] || grep -q "^$installed " <<<"$torch_builds" || return 0
    [ "$(cards_run_by "$installed" "$2")" -lt "$(cards_run_by "$1" "$2")" ] || return 0
  fi
  if [ "$1" = cpu ]; then
    if nvidia-smi -L >/dev/null 2>&1; then
      say "No build of torch fits this GPU and its driver, so the CPU build is installed. ./launch.sh doctor says what to do."
    else
      say "No NVIDIA driver: looking for the CPU build of torch."
    fi
    install_cpu_torch "$version"
  elif [ "$1" = cu130 ] && [ -z "$installed" ]; then
    say "The usual build of torch, cu130, fits this GPU and its driver."
  elif install_cuda_torch "$version" "$1"; then
    rm -f "$venv"/.installed*  # pip may have replaced pinned packages
  else
    say "The $1 build cannot be fetched, so the GPU stays unused. To try again, perhaps from a mirror of $torch_index:"
    say "  TORCH_INDEX_URL=... ./launch.sh setup"
    [ -n "$installed" ] || install_cpu_torch "$version"
  fi
  echo "$version $1" >"$venv/.torch"
}

# ---- Set-up ----

# set_up [EXTRA]: make .venv match the pinned versions and the GPU. Stamps make later calls quick.
set_up() {
  local extras=${1:-} stamp=$venv/.installed${1:+-$1} wanted cards build
  has_environment || make_environment
  # Only on Linux is there a choice of builds.
  if [ "$(uname -s)" = Linux ]; then
    cards=$(nvidia_cards)
    build=$(best_build "$cards")
    fit_torch "$build" "$cards"
    if [ "$build" = cu130 ]; then extras=cublas${extras:+,$extras}; fi
  fi
  wanted=$({ echo "$root"; cat "$root/pyproject.toml" "$root/constraints.txt"; } | cksum)
  if [ "$(cat "$stamp" 2>/dev/null)" = "$wanted" ]; then return; fi
  say "Setting up $venv. This takes a few minutes, once."
  pip install --constraint "$root/constraints.txt" --editable "$root${extras:+[$extras]}" >&2 ||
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
    *" --pictures "* | *".jpg "* | *".jpeg "* | *".png "* | *".webp "*) set_up ocr ;;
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
  (umask 077; mkdir -p "$run")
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
  setup)
    rm -f "$venv/.torch"
    set_up "${2:-}"
    ;;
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
