name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - name: Install the oldest Rust that ccs supports
        run: |
          version=$(sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
          rustup toolchain install "$version" --profile minimal --component clippy,rustfmt
          rustup default "$version"
      - name: Run everything, as root for systemd and the namespaces
        if: runner.os == 'Linux'
        run: sudo env "HOME=$HOME" "PATH=$PATH" .ci/run
      - name: Run what needs no Linux, and activation by the real launchd
        if: runner.os == 'macOS'
        run: .ci/run
