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
  # The browser viewer is built with unstable flags, which another version may not have.
  RUSTUP_TOOLCHAIN: 1.95.0

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - if: runner.os == 'Linux'
        uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - if: runner.os == 'Linux'
        run: scripts/test
      - if: runner.os == 'Windows'
        run: choco install ffmpeg --no-progress --yes
      - if: runner.os == 'macOS'
        run: brew install ffmpeg
      # Windows draws with its software adapter, and macOS with Metal. The benchmarks and the OpenGL example need Linux.
      - if: runner.os != 'Linux'
        run: cargo test --locked --no-fail-fast -p maquette -p maquette-io -p maquette-render -p maquette-scene

  program:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-22.04, windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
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
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 22
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: scripts/web pack
      - uses: actions/upload-artifact@v4
        with:
          name: maquette-viewer
          path: crates/maquette-web/*.tgz
          if-no-files-found: error
