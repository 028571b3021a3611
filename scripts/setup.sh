# Sourced by the other scripts. Installs what is missing under .tools/, and talks on standard error only.
# `set_up` sets $NODE, and puts Drover's tools last on PATH so that Workers still get the user's own.

TOOLS="$ROOT/.tools"

say() { printf 'drover: %s\n' "$*" >&2; }
has() { command -v "$1" >/dev/null 2>&1; }

# conda_install FOLDER PACKAGE... An install that was cut short has no marker, and is made again.
conda_install() {
  local prefix="$TOOLS/$1"
  shift
  has micromamba || return 1
  say "installing $* into $prefix"
  rm -rf "$prefix"
  micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$@" >&2 &&
    touch "$prefix/.complete"
}

# apt_unpack FOLDER PACKAGE... Needs no root, and leaves the system's packages alone.
apt_unpack() {
  local prefix="$TOOLS/$1" deb program
  shift
  has apt-get || return 1
  say "unpacking $* into $prefix"
  rm -rf "$prefix"
  mkdir -p "$prefix"/{bin,lists/partial,cache/archives/partial}
  local apt=(apt-get -qq -o "Dir::State::Lists=$prefix/lists" -o "Dir::Cache=$prefix/cache" -o Debug::NoLocking=1)
  "${apt[@]}" update >&2 && "${apt[@]}" install --download-only --reinstall --no-install-recommends "$@" >&2 || return 1
  for deb in "$prefix"/cache/archives/*.deb; do dpkg --extract "$deb" "$prefix/lib"; done
  for program in "$prefix"/lib/{,usr/}{bin,sbin}/* "$prefix"/lib/usr/lib/postgresql/*/bin/*; do
    [ -x "$program" ] || continue
    printf '#!/bin/sh\nLD_LIBRARY_PATH="%s" PYTHONPATH="%s" exec "%s" "$@"\n' "$prefix/lib/usr/lib/$(uname -m)-linux-gnu" \
      "$prefix/lib/usr/lib/python3/dist-packages" "$program" >"$prefix/bin/${program##*/}"
    chmod +x "$prefix/bin/${program##*/}"
  done
  rm -rf "$prefix"/{lists,cache}
  touch "$prefix/.complete"
}

# npm_install FOLDER PACKAGE... For programs that are too large to be among every developer's packages.
npm_install() {
  local prefix="$TOOLS/$1"
  shift
  say "installing $* into $prefix"
  rm -rf "$prefix"
  PATH="${NODE%/*}:$PATH" npm install --global --prefix "$prefix" --no-audit --no-fund "$@" >&2 && touch "$prefix/.complete"
}

# npm_extract FOLDER PACKAGE FILE. For one file of a package that is too large to keep.
npm_extract() {
  local prefix="$TOOLS/$1"
  say "extracting $3 from $2 into $prefix"
  rm -rf "$prefix" && mkdir -p "$prefix"
  (cd "$prefix" && PATH="${NODE%/*}:$PATH" npm pack --silent "$2" >/dev/null && tar -xzf ./*.tgz "package/$3" &&
    mv "package/$3" . && rm -r package ./*.tgz && touch .complete)
}

use() { is_installed "$1" && PATH="$PATH:$TOOLS/$1/bin"; }

is_recent_node() {
  local major minor
  IFS=. read -r major minor _ <<<"$("$1" --version 2>/dev/null)"
  major=${major#v}
  [ "${major:-0}" -ge 24 ] || { [ "${major:-0}" -eq 22 ] && [ "$minor" -ge 19 ]; }
}

find_node() {
  NODE=$(command -v node) && is_recent_node "$NODE" && return
  NODE="$TOOLS/node/bin/node"
  use node || { locked conda_install node 'nodejs=24' && use node; } && return
  say "Drover needs Node 24, or 22.19 or later. Install it (https://nodejs.org, \`brew install node\` or \`nvm install 24\`) and run this again."
  exit 1
}

find_sandbox() {
  local programs=(rg) packages=(ripgrep) program
  if [ "$(uname)" = Linux ]; then programs+=(bwrap socat) packages+=(bubblewrap socat); fi
  use sandbox && return
  for program in "${programs[@]}"; do
    has "$program" && continue
    { locked conda_install sandbox "${packages[@]}" || locked apt_unpack sandbox "${packages[@]}"; } && use sandbox ||
      say "Workers cannot run commands until you install: ${packages[*]} (with apt, dnf or brew)."
    return 0
  done
}

find_postgres() {
  use postgres || has initdb && return
  { locked conda_install postgres 'postgresql=18' || locked apt_unpack postgres postgresql; } && use postgres && return
  say "The tests need PostgreSQL's \`initdb\` and \`postgres\` on PATH. Install PostgreSQL 15 or later and run this again."
  exit 1
}

# A browser needs fonts and settings in their usual places, so this one tool goes into the system.
install_chromium() {
  has apt-get && say "installing chromium with apt" && apt-get -qq update || return 1
  # The shell does without a hundred packages of the desktop, but not every distribution has it.
  apt-get -qq install --no-install-recommends chromium-headless-shell fonts-liberation || apt-get -qq install chromium
}

# Its environment has a git of its own, which `use` puts behind the system's.
find_gitea() {
  use gitea || has gitea && return
  locked conda_install gitea 'gitea=1.25.5' || say "Without gitea on PATH, the tests that need it fail."
}

# find_debian_program PROGRAM PACKAGE. Unpacked, not installed, since installing would start it as a service.
find_debian_program() {
  use "$1" || has "$1" && return
  locked apt_unpack "$1" "$2" && use "$1" || say "Without $1 on PATH, the tests that need it fail."
}

# About 900 MB together, so only the full suite has them.
find_coding_agents() {
  use coding-agents && return
  locked npm_install coding-agents --ignore-scripts @agentclientprotocol/claude-agent-acp@0.117.1 \
    @agentclientprotocol/codex-acp@2.14.1 @google/gemini-cli@0.72.0 ||
    say "Without Claude Code, Codex and Gemini CLI on PATH, the tests that need them fail."
}

find_browser() {
  has chromium-headless-shell || has chromium || has google-chrome ||
    { [ "$(id -u)" = 0 ] && install_chromium >&2 </dev/null; } ||
    say "Without chromium or google-chrome on PATH, the console's tests fail. Install one."
}

# One after another, since apt cannot tell what the system lacks while it installs.
find_debian_tools() {
  find_debian_program dovecot dovecot-imapd
  find_debian_program radicale radicale
  [ -x /usr/sbin/ip ] || find_debian_program ip iproute2
  find_browser
}

find_opencode() {
  use opencode || locked npm_install opencode opencode-ai@1.19.5 ||
    say "Without opencode on PATH, the tests that need it fail."
}

find_github_description() {
  locked npm_extract github-openapi-24 @octokit/openapi@24.0.0 generated/api.github.com.json ||
    say "Without GitHub's OpenAPI description, the tests of GitHub fail."
}

find_toolchains() {
  use test-tools || { has pnpm && has git-lfs; } || locked conda_install test-tools pnpm git-lfs ||
    say "Without pnpm and git-lfs on PATH, the tests that need them are skipped."
}

# About 1 GB together, so only the full suite has them.
find_more_toolchains() {
  { use more-toolchains || locked conda_install more-toolchains gradle=9.3.1 maven=3.9.16 openjdk=21 uv ruby; } &&
    { use yarn-and-bun || locked npm_install yarn-and-bun yarn@1.22.22 bun@1.5.0; } ||
    say "Without Maven, Gradle, uv, Ruby, Yarn and Bun on PATH, the tests that need them are skipped."
}

# Installs mostly wait for the network, so they run side by side.
find_test_tools() {
  local finder folder jobs=()
  for finder in find_gitea find_toolchains find_opencode find_github_description ${ALL_TESTS:+find_coding_agents find_more_toolchains}; do
    $finder &
    jobs+=($!)
  done
  # It may need apt too.
  find_postgres
  find_debian_tools
  wait "${jobs[@]}"
  for folder in gitea opencode ${ALL_TESTS:+coding-agents} test-tools ${ALL_TESTS:+more-toolchains yarn-and-bun}; do use "$folder" || true; done
}

packages_are_current() { cmp -s "$ROOT/package-lock.json" "$ROOT/node_modules/.installed"; }

npm_ci() { (cd "$1" && DROVER_RUNS_FROM_SOURCE=1 npm ci --global=false --include=dev --no-audit --no-fund >&2); }

# This takes a third of the time, where the registry keeps its files at the usual addresses.
install_located_packages() {
  local draft="$TOOLS/packages"
  rm -rf "$draft" && mkdir -p "$draft" &&
    "$NODE" --disable-warning=ExperimentalWarning "$ROOT/scripts/locate-packages.ts" "$draft" "$(npm config get registry)" &&
    npm_ci "$draft" && rm -rf "$ROOT/node_modules" && mv "$draft/node_modules" "$ROOT"
}

install_packages() {
  local PATH="${NODE%/*}:$PATH"
  say "installing npm packages"
  { install_located_packages || npm_ci "$ROOT"; } && cp "$ROOT/package-lock.json" "$ROOT/node_modules/.installed"
}

# is_newer BUILT SOURCE...
is_newer() { [ -e "$1" ] && [ -z "$(find "${@:2}" -newer "$1" | head -n 1)" ]; }

console_is_current() { is_newer "$ROOT/web/dist/index.html" "$ROOT"/{web/src,web/public,web/index.html,src/core/api,package-lock.json}; }

build_console() {
  say "building the console"
  NODE_ENV=production "$NODE" "$ROOT/node_modules/vite/bin/vite.js" build --config "$ROOT/web/vite.config.ts" >&2
}

is_installed() { [ -e "$TOOLS/$1/.complete" ]; }

# one_at_a_time CHECK STEP... Each kind of step has a lock. It is skipped if another process has done it while this one waited.
one_at_a_time() {
  local check=$1
  shift
  $check && return
  mkdir -p "$TOOLS"
  (
    if has flock; then flock 9; fi
    $check || "$@"
  ) 9>"$TOOLS/.lock-$1" </dev/null
}

# locked INSTALLER FOLDER PACKAGE...
locked() { one_at_a_time "is_installed $2" "$@"; }

set_up() {
  has git || { say "Drover needs git. Install it and run this again."; exit 1; }
  find_node
  find_sandbox
  one_at_a_time packages_are_current install_packages || { say "\`npm ci\` failed; its output is above."; exit 1; }
  one_at_a_time console_is_current build_console || say "The console could not be built; all else works without it."
  export PATH
}
