# No server: the EmDash packages that write databases for the tests, and a Node new enough for them.

if ! node -e 'process.exit(parseInt(process.versions.node) < 24 ? 1 : 0)'; then
  fetch node nodejs=24
  PATH=$TOOLS/node/bin:$PATH
fi
npm ci --prefix peer --no-audit --no-fund
publish CUBBYDB_TEST_EMDASH_NODE "$(command -v node)"
