source scripts/tools.sh

if need_cargo fmt rustfmt; then cargo fmt --all --check; fi
if need_cargo clippy clippy; then cargo clippy --locked --workspace --all-targets --all-features -- -D warnings; fi

# The tests of full disks find this out for themselves, but cannot say what to do.
unshare --user --map-root-user --mount true ||
  lacks "The tests of disks cannot make a user namespace" "Run them on a Linux that has unshare and allows those" || true
left_out=()
need curl || left_out=(--skip the_manuals_commands_print_what_it_says --skip d1_gets_its_token_from_the_secrets)
cargo test --no-fail-fast --locked --workspace --all-features -- "${left_out[@]}"
