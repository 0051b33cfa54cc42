# shellcheck shell=bash
# Sourced by every script: strict mode, the checkout's paths, and how to fail.
set -euo pipefail
shopt -s inherit_errexit 2>/dev/null || true # macOS ships a bash without it

ROOT=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
export LOCALBIN=${LOCALBIN:-$ROOT/bin}
export OLM_TOOLS=$LOCALBIN/tools/olm
RELEASE_LIST=$ROOT/tests/internal/releases/list.txt

# Progress goes to stderr, because several scripts answer on stdout.
say() { echo "$*" >&2; }
die() { say "error: $*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# at_least VERSION OLDEST
at_least() { printf '%s\n' "$2" "$1" | sort -CV; }

# rewrite FILE SED_ARGUMENT...: edits a file in place, for which GNU's and BSD's sed have different flags.
rewrite() {
  local text
  text=$(sed -E "${@:2}" "$1")
  echo "$text" >"$1"
}

# copy_checkout DIR: replaces DIR with the working tree, less what git ignores.
copy_checkout() {
  rm -rf "$1"
  mkdir -p "$1"
  git -C "$ROOT" ls-files --cached --others --exclude-standard |
    while read -r file; do [ ! -e "$ROOT/$file" ] || echo "$file"; done |
    tar -cf - -C "$ROOT" -T - | tar -xf - -C "$1"
}

# releases: prints the version of each release, oldest first.
releases() { cut -d ' ' -f 1 "$RELEASE_LIST"; }

# unpack_release VERSION DIR [PATH...]: replaces DIR with a release's files. HISTORY is the checkout, if ROOT is a copy.
unpack_release() {
  local dir=$2 commit
  commit=$(sed -n "s/^$1 //p" "$RELEASE_LIST")
  [ -n "$commit" ] || die "$1 is not in $RELEASE_LIST"
  shift 2
  rm -rf "$dir"
  mkdir -p "$dir"
  git -C "${HISTORY:-$ROOT}" archive "$commit" "$@" | tar -x -C "$dir" ||
    die "in a shallow clone, run: git fetch --unshallow"
}

# conda_env DIR PACKAGE...: installs conda-forge packages in DIR, unless the same list is already there.
conda_env() {
  local dir=$1
  shift
  [ "$(cat "$dir/.packages" 2>/dev/null)" != "$*" ] || return 0
  have micromamba || return 1
  say "Installing $* from conda-forge"
  rm -rf "$dir"
  micromamba create --yes --quiet --prefix "$dir" --override-channels --channel conda-forge "$@" >&2 || return 1
  echo "$*" >"$dir/.packages"
}
