# Builds the wheel and the archive for a tag, and keeps them as the run's artifacts. It publishes nothing.
# This workflow has not been run. Its build has been run only on Linux x86-64.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm, macos-15, macos-15-intel]
    runs-on: ${{ matrix.runner }}
    env:
      RUSTUP_TOOLCHAIN: "1.95.0"
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: release/build
      - name: Try the wheel, and check that it has the tag's version
        run: |
          python -m pip install --no-index dist/*.whl
          cd "$(mktemp -d)"
          test "$(workbench --version)" = "workbench ${GITHUB_REF_NAME#v}"
          python -c 'import workbench_eval; print(workbench_eval.open().evaluate())'
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.runner }}
          path: dist/
          if-no-files-found: error
