name: Platform tools

# Builds the programs with Solana's own compiler, and runs the same tests on that bytecode.
on:
  workflow_dispatch:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo install --locked cargo-build-sbf
      - run: cargo xtask programs --build-sbf
      - run: cargo test --workspace
      - uses: actions/upload-artifact@v4
        with:
          name: bytecode
          path: |
            clients/sandbox/programs/fuin.so
            clients/sandbox/programs/dtf.so
