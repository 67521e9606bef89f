cargo fmt --all --check
cargo clippy --locked --workspace --all-targets --all-features -- -D warnings
cargo test --no-fail-fast --locked --workspace --all-features
