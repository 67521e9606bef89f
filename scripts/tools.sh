# Finds the programs that the tests need, or fetches them into the ignored folder .tools.

TOOLS=${CUBBYDB_TOOLS:-$PWD/.tools}

# need PROGRAM PACKAGE: puts PROGRAM on the PATH, from conda-forge's PACKAGE if it is not installed.
need() {
  local program=$1 package=$2 prefix=$TOOLS/$1 conda
  command -v "$program" >/dev/null && return
  if [[ ! -x $prefix/bin/$program ]]; then
    conda=$(command -v micromamba || command -v mamba || command -v conda) || {
      echo "$program is not installed, and there is no micromamba, mamba or conda to fetch it" >&2
      return 1
    }
    "$conda" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$package"
  fi
  PATH=$PATH:$prefix/bin
}
