name: Tests

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  tests:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v4
        with:
          fetch-depth: 0 # Some tests install earlier releases from the history.
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - name: Run the README's test command
        shell: bash
        run: |
          tests=$(grep -m1 '\.venv/bin/pytest$' README.md)
          if [ "$RUNNER_OS" = Windows ]; then
            # tests/e2e is left out: much of it needs sh or signals, and it is untried there.
            tests="${tests//.venv\/bin/.venv/Scripts} tests/unit"
            tests=${tests/python3/python}
          fi
          bash -c "$tests"
