name: Latest pi

on:
  schedule:
    - cron: "17 5 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 20
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - uses: mamba-org/setup-micromamba@v2
      - name: Pin the new host to pi's latest release
        working-directory: test/hosts/new
        run: npm install --package-lock-only --save-exact @earendil-works/pi-coding-agent@latest
      - run: .ci/run
