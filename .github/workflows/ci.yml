name: CI

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

env:
  RUST: "1.95"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    # Some servers come from Debian's packages, and the tests of disks mount a file system.
    container:
      image: node:20-bookworm
      options: --init --privileged
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # The last release is built from the history.
      - uses: dtolnay/rust-toolchain@v1
        with:
          toolchain: ${{ env.RUST }}
          components: clippy, rustfmt
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: apt-get update && apt-get install --yes --no-install-recommends chromium postgresql
      - run: git config --global --add safe.directory "$PWD"
      - run: .ci/run

  platform:
    name: ${{ matrix.platform }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 120
    strategy:
      fail-fast: false
      matrix:
        # Those of js/scripts/platforms.mjs. An image's C library is the oldest that its binaries are sure to run on.
        include:
          - { platform: linux-x64-gnu, runner: ubuntu-24.04, image: "node:20-bookworm" }
          - { platform: linux-arm64-gnu, runner: ubuntu-24.04-arm, image: "node:20-bookworm" }
          - { platform: linux-x64-musl, runner: ubuntu-24.04, image: "node:20-alpine" }
          - { platform: linux-arm64-musl, runner: ubuntu-24.04-arm, image: "node:20-alpine" }
          - { platform: darwin-x64, runner: macos-15-intel }
          - { platform: darwin-arm64, runner: macos-15 }
          - { platform: win32-x64-msvc, runner: windows-2025 }
          - { platform: win32-arm64-msvc, runner: windows-11-arm }
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v5

      # Actions cannot run inside Alpine on ARM, so only this step is in the container.
      - if: matrix.image
        env:
          IMAGE: ${{ matrix.image }}
        run: |
          docker run --rm --init --env CI --env RUST --volume "$PWD:/src" --workdir /src "$IMAGE" sh -ec '
            if command -v apk; then apk add bash build-base curl git linux-headers; fi
            git config --global --add safe.directory /src
            curl --fail --silent --show-error https://sh.rustup.rs | sh -s -- -y --profile minimal --default-toolchain "$RUST"
            . "$HOME/.cargo/env"
            scripts/test-platform target/dist'

      - if: ${{ !matrix.image }}
        uses: dtolnay/rust-toolchain@v1
        with:
          toolchain: ${{ env.RUST }}
      - if: ${{ !matrix.image }}
        uses: actions/setup-node@v5
        with:
          node-version: 20
      - if: ${{ !matrix.image }}
        run: scripts/test-platform target/dist

      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.platform }}
          path: target/dist
          if-no-files-found: error
