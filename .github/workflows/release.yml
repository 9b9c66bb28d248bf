name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  advisories:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v4
      - uses: EmbarkStudios/cargo-deny-action@v2

  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest images on offer, so that the binary runs on older systems too.
        runner: [ubuntu-22.04, ubuntu-22.04-arm, macos-14, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.runner }}
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 24
      - uses: astral-sh/setup-uv@v6
      - run: rustup toolchain install 1.95 --profile minimal && rustup default 1.95
      - run: cargo xtask dist --out dist
      - name: Run the demo from the archive, the npm package and the wheel
        run: |
          dist=$PWD/dist
          cd "$(mktemp -d)"
          tar -xzf "$dist"/*.tar.gz
          ./fuin-*/fuin demo
          npm init --yes
          npm install --omit=optional "$dist"/*.tgz
          npx --no-install fuin demo
          uvx --from "$dist"/*.whl fuin demo
      - name: Keep one copy of the packages that are the same on every platform
        if: matrix.runner != 'ubuntu-22.04'
        run: rm dist/fuin-[0-9]*.tgz dist/fuin-kit-*.tgz
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/*

  publish:
    needs: [advisories, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          merge-multiple: true
          path: dist
      - run: gh release create "$GITHUB_REF_NAME" dist/* --repo "$GITHUB_REPOSITORY" --draft --notes "See CHANGELOG.md."
        env:
          GH_TOKEN: ${{ github.token }}
