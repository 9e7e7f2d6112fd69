name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    container: node:26-bookworm
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - run: .ci/run
      - if: failure()
        uses: actions/upload-artifact@v7
        with:
          name: counterexamples
          path: mutexcheck-results
          if-no-files-found: ignore

  platforms:
    strategy:
      fail-fast: false
      matrix:
        os: [windows-latest, macos-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-node@v7
        with:
          node-version: 26
      - run: npm ci
      - run: npx vitest run checker properties workflows/teaching
        env:
          # These runners lack tools such as pdflatex. With CI set, a test that needs one would fail, not skip.
          CI: ""
      - run: node dist/bin/mutexcheck.js gate --catalog
