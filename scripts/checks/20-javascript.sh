source scripts/tools.sh
need node nodejs
need deno deno

# The tests use the build that `cargo test` has made. `--tests` keeps its features, so only the addon is new.
cargo build --locked --workspace --all-features --lib --bins --tests
built=$(realpath "${CARGO_TARGET_DIR:-target}/debug")
export CUBBYDB=$built/cubbydb CUBBYDB_ADDON=$built/libcubbydb_node.so
[[ $OSTYPE != darwin* ]] || CUBBYDB_ADDON=$built/libcubbydb_node.dylib

npm ci --no-audit --no-fund # It runs `prepare`, which checks and compiles js/src.
npm run lint
npm run build:sandbox -- --check
[[ -d worker/node_modules ]] || npm ci --prefix worker --no-audit --no-fund
npm run --prefix worker build
npm test
