# Drafts a GitHub release from a tag. Publishing it, and to npm and crates.io, is by hand: see CONTRIBUTING.md.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  ci:
    uses: ./.github/workflows/ci.yml

  draft:
    needs: ci
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v6
        with:
          path: built
      - name: Gather each platform's files, and the portable ones from Linux
        run: |
          mkdir release
          for folder in built/*; do
            (cd "$folder" && sha256sum --check SHA256SUMS)
            cp "$folder"/*-"${folder#built/}"[.-]* release
          done
          # This fails if the tag is not the version.
          cp built/linux-x64-gnu/*.crate "built/linux-x64-gnu/cubbydb-${GITHUB_REF_NAME#v}.tgz" release
          (cd release && sha256sum -- * >../SHA256SUMS)
      - run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes release/* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
