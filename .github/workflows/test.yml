name: Tests

on:
  push:
    branches: [main]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
    inputs:
      all:
        description: Run the long tests too
        type: boolean

permissions:
  contents: read

concurrency:
  group: test-${{ github.event_name }}-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: ${{ (github.event_name == 'schedule' || inputs.all) && 240 || 60 }}
    # As root on Debian, scripts/test installs the browser and the engines that conda-forge lacks.
    container:
      image: python:3.11-bookworm
      options: --init
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # tests/release installs the latest release from the history.
          persist-credentials: false
      - name: Let root use the runner's checkout
        run: git config --global --add safe.directory "$GITHUB_WORKSPACE"
      # A step of its own, so that a failed download fails the job and skips no test.
      - run: scripts/fetch-crds
      - if: github.event_name != 'schedule' && !inputs.all
        run: scripts/test
      - if: github.event_name == 'schedule' || inputs.all
        run: scripts/test --all
