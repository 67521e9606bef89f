# No server: two other SQLite libraries that hosts put in one process with the addon. Node 24 has
# `node:sqlite`, and better-sqlite3 is compiled against that Node's own headers, so nothing comes from GitHub.

need_node 24
prefix=$(node -p 'path.dirname(path.dirname(process.execPath))')
cd js/test/neighbours
if ! node -e 'new (require("better-sqlite3"))(":memory:")' || ! npm ls; then
  for program in python3 make c++; do need $program; done # For node-gyp.
  npm ci --no-audit --no-fund
  # Unoptimised, it compiles several times faster.
  CFLAGS=-O0 CXXFLAGS=-O0 JOBS=max npm_config_nodedir=$prefix npm run --prefix node_modules/better-sqlite3 build-release
fi
publish CUBBYDB_TEST_NEIGHBOURS_NODE "$(command -v node)"
