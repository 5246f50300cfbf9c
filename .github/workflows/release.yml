name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  check:
    name: Check the tag and run the tests
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: The tag is the crate's version
        run: grep -Fx "version = \"${GITHUB_REF_NAME#v}\"" Cargo.toml
      - name: Install the oldest supported Rust
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup default "$version"
      - run: .ci/run

  build:
    name: Build for ${{ matrix.target }}
    needs: check
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      matrix:
        # action/install.sh names the same targets. Zig links against an old glibc.
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04, zig: true }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm, zig: true }
          - { target: x86_64-apple-darwin, runner: macos-15 }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    env:
      TARGET: ${{ matrix.target }}
      ZIG: ${{ matrix.zig }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install Rust
        run: |
          rustup toolchain install stable --no-self-update --profile minimal --target "$TARGET"
          rustup default stable
      - name: Build the binary and its wheel
        run: >-
          pipx run --spec "maturin${ZIG:+[zig]}==1.16.0" maturin build --profile dist --target "$TARGET" --out dist
          ${ZIG:+--zig --compatibility manylinux_2_28}
      - name: Pack the binary
        run: |
          name=cagelint
          [[ $RUNNER_OS != Windows ]] || name=cagelint.exe
          tar -czf "dist/cagelint-$GITHUB_REF_NAME-$TARGET.tar.gz" LICENSE README.md -C "target/$TARGET/dist" "$name"
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.target }}
          path: dist
          if-no-files-found: error

  publish:
    name: Publish the release
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write # creates the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Create the release, with checksums
        run: |
          sha256sum cagelint-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes cagelint-* SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
