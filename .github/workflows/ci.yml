name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: mamba-org/setup-micromamba@v2
      - name: Install the Rust toolchain that the lints are pinned to
        run: |
          rustup toolchain install 1.95.0 --profile minimal --component clippy,rustfmt
          rustup default 1.95.0
      - name: Let the live tests enter a user namespace
        run: sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0
      - name: Install strace, which injects faults into the undo store
        run: sudo apt-get update && sudo apt-get install --yes strace
      - run: .ci/run
