# Tests on Linux, Windows and macOS, and builds the programs, the wheels and the npm package. It publishes nothing.
name: platforms

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

defaults:
  run:
    shell: bash

env:
  CARGO_INCREMENTAL: 0

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - run: git config --global core.autocrlf false
      - uses: actions/checkout@v4
      - run: rustup update stable
      - if: runner.os == 'Linux'
        run: scripts/test
      # Windows draws with its software adapter, and macOS with Metal.
      - if: runner.os != 'Linux'
        run: cargo test --workspace --locked --no-fail-fast --exclude maquette-python --exclude maquette-opengl-example

  program:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup update stable
      - run: cargo install --locked --path crates/maquette --root dist
      - run: python -m pip wheel --no-deps --wheel-dir dist/wheels .
      - name: Import the wheel, and run the program
        run: |
          python -m pip install dist/wheels/*.whl
          cd dist
          python -c "import maquette"
          bin/maquette --version
      - uses: actions/upload-artifact@v4
        with:
          name: maquette-${{ runner.os }}-${{ runner.arch }}
          path: |
            dist/bin
            dist/wheels
          if-no-files-found: error

  npm:
    runs-on: ubuntu-latest
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup update stable
      - run: scripts/web pack
      - uses: actions/upload-artifact@v4
        with:
          name: maquette-viewer
          path: crates/maquette-web/*.tgz
          if-no-files-found: error
