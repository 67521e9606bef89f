# Finds the programs that the tests need, or fetches them into the ignored folder .tools. They come from
# conda-forge, Debian or their own makers. For one that cannot be had, each function fails through `lacks`.

source scripts/not-run.sh

TOOLS=${CUBBYDB_TOOLS:-$PWD/.tools}
GET_CONDA="micromamba, mamba or conda, with which the tests fetch it from conda-forge"

# need PROGRAM [PACKAGE]: puts PROGRAM on the PATH, from conda-forge's PACKAGE if it is not installed.
need() {
  command -v "$1" >/dev/null && return
  if (($# > 1)) && fetch "$1" "$2"; then
    PATH=$PATH:$TOOLS/$1/bin
  else
    lacks "$1 is not installed" "Install ${2:-it}${2:+, or $GET_CONDA}"
  fi
}

# fetch PROGRAM PACKAGE: succeeds if PROGRAM is in $TOOLS/PROGRAM/bin, or conda-forge's build can be put there.
fetch() {
  local conda
  [[ -x $TOOLS/$1/bin/$1 ]] && return
  conda=$(command -v micromamba || command -v mamba || command -v conda) &&
    "$conda" create --quiet --yes --prefix "$TOOLS/$1" --override-channels --channel conda-forge "$2"
}

# need_apt PROGRAM WHAT_TO_INSTALL
need_apt() { command -v apt-get >/dev/null || lacks "There is no apt-get to fetch $1 with" "Install $2"; }

# fetch_debian RELEASE PACKAGE PATH: for a program that is too old in this system's Debian. It unpacks
# another release's PACKAGE with its libraries, libc too, and sets `program` to the command that runs PATH.
fetch_debian() {
  local release=$1 package=$2 prefix=$TOOLS/$2-$1 archive libraries
  if [[ ! -f $prefix/unpacked ]]; then
    need_apt "$package" "$package as new as that of Debian $release" || return
    local apt=(apt-get -qq -o Debug::NoLocking=1 -o "Dir::State::Lists=$prefix/lists" -o "Dir::Cache=$prefix/cache"
      -o "Dir::State::Status=$prefix/status" -o "Dir::Etc::SourceList=$prefix/sources.list" -o Dir::Etc::SourceParts=/dev/null)
    mkdir -p "$prefix"/{lists,cache/archives}/partial
    : >"$prefix/status"
    # From the mirror that this system uses.
    apt-get indextargets --no-release-info --format '$(REPO_URI)' | grep '/debian/$' |
      sed -n "1s|.*|deb [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] & $release main|p" >"$prefix/sources.list"
    "${apt[@]}" update
    "${apt[@]}" install --download-only --no-install-recommends "$package"
    for archive in "$prefix"/cache/archives/*.deb; do dpkg-deb --extract "$archive" "$prefix"; done
    rm -r "$prefix"/{lists,cache}
    touch "$prefix/unpacked"
  fi
  libraries=$prefix/usr/lib/$(uname -m)-linux-gnu
  program=("$libraries"/ld-linux-*.so.* --library-path "$libraries" "$prefix$3")
}

# need_debian PROGRAM PACKAGE: as `need`, by unpacking Debian's PACKAGE and what it needs. Nothing is
# installed on the system, so it takes no root.
need_debian() {
  local program=$1 package=$2 prefix=$TOOLS/$1 archive
  PATH=$PATH:/usr/sbin
  command -v "$program" >/dev/null && return
  if [[ ! -f $prefix/unpacked ]]; then
    need_apt "$program" "$package" || return
    local apt=(apt-get -qq -o Debug::NoLocking=1 -o "Dir::State::Lists=$prefix/lists" -o "Dir::Cache=$prefix/cache")
    mkdir -p "$prefix"/{lists,cache/archives}/partial
    "${apt[@]}" update
    "${apt[@]}" install --download-only --reinstall --no-install-recommends "$package"
    for archive in "$prefix"/cache/archives/*.deb; do dpkg-deb --extract "$archive" "$prefix"; done
    touch "$prefix/unpacked"
  fi
  PATH=$PATH:$prefix/usr/bin:$prefix/usr/sbin
  export LD_LIBRARY_PATH=$prefix/usr/lib/$(uname -m)-linux-gnu${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
}

# need_node MAJOR: puts a Node of at least that version first on the PATH.
need_node() {
  node -e "process.exit(parseInt(process.versions.node) < $1 ? 1 : 0)" && return
  if fetch node "nodejs=$1" || node scripts/fetch-node.mjs "$1" "$TOOLS/node"; then
    PATH=$TOOLS/node/bin:$PATH
  else
    lacks "Node $1 is not installed, and could not be downloaded" "Install it, or $GET_CONDA"
  fi
}

# need_deno: as `need`, and without conda from Deno's own npm package.
need_deno() {
  local prefix=$TOOLS/deno
  if ! command -v deno >/dev/null && ! fetch deno deno; then
    # The link leads to the program and not to the package's launcher, because some tests kill it.
    npm install --prefix "$prefix" --no-save --ignore-scripts --no-audit --no-fund deno@2.9.6 &&
      mkdir -p "$prefix/bin" && (cd "$prefix/bin" && ln -sf ../node_modules/@deno/*/deno deno) || true
  fi
  need deno deno
}

# need_cargo COMMAND COMPONENT: for a part of Rust that a minimal installation leaves out.
need_cargo() {
  cargo "$1" --version >/dev/null 2>&1 || lacks "cargo $1 is not installed" "Run: rustup component add $2"
}
