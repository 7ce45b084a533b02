# A tag such as v0.2.0 makes a draft release with archives, checksums, installers, wheels and npm packages.
# Nothing goes to a registry.
name: Release

on:
  push:
    tags: ["v[0-9]*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"
  DIST_INSTALLER: https://github.com/axodotdev/cargo-dist/releases/download/v0.33.0/cargo-dist-installer.sh

defaults:
  run:
    shell: bash

jobs:
  test:
    uses: ./.github/workflows/test.yml

  build:
    strategy:
      fail-fast: false
      matrix:
        # Each on its own kind of machine: only then is Linux linked statically, and can the binary be tried.
        include:
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: x86_64-pc-windows-msvc, runner: windows-2022 }
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      TARGET: ${{ matrix.target }}
      BINARY: built/mewkit${{ contains(matrix.target, 'windows') && '.exe' || '' }}
    steps:
      - run: git config --global core.autocrlf false && git config --global core.longpaths true
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install the tools
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          curl --proto '=https' --tlsv1.2 -LsSf "$DIST_INSTALLER" | sh
          .ci/name-repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - name: Build the archive
        run: |
          mkdir built out
          dist build --tag "$GITHUB_REF_NAME" --artifacts=local --target "$TARGET" --output-format=json \
            >"out/$TARGET-dist-manifest.json"
          cp "target/distrib/mewkit-$TARGET".* out
          cp "target/$TARGET/dist/${BINARY#*/}" built
      - name: See that it needs no shared library
        if: runner.os == 'Linux'
        run: file "$BINARY" | grep 'statically linked'
      - name: Try it
        run: |
          cd "$(mktemp -d)"
          PATH="$OLDPWD/built:$PATH" "$OLDPWD/.ci/first-use"
      - name: Pack it for npm
        run: node npm/assemble.mjs target/npm "$BINARY" && npm pack --pack-destination out ./target/npm
      - name: Build the wheel
        run: pipx run maturin==1.16.0 build --locked --profile dist --target "$TARGET" --out out
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: out

  draft:
    needs: [test, build]
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
        with:
          persist-credentials: false
      - name: Install the tools
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --no-self-update
          curl --proto '=https' --tlsv1.2 -LsSf "$DIST_INSTALLER" | sh
          .ci/name-repository "$GITHUB_SERVER_URL/$GITHUB_REPOSITORY"
      - uses: actions/download-artifact@v8
        with:
          path: target/distrib
          merge-multiple: true
      - name: Write the installers, with the checksums from the builds' manifests
        run: dist build --tag "$GITHUB_REF_NAME" --artifacts=global && rm target/distrib/*-dist-manifest.json
      - name: Pack the main npm package
        run: node npm/assemble.mjs target/npm && npm pack --pack-destination target/distrib ./target/npm
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
        run: gh release create "$GITHUB_REF_NAME" --draft --verify-tag --notes-file CHANGELOG.md target/distrib/*
