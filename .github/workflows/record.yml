name: Recorded observations

on:
  schedule:
    - cron: "43 3 * * 2"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  record:
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: make record
        env:
          TORCH_INDEX: https://download.pytorch.org/whl/cpu
      - if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: recorded
          path: ext/torch_atlas/recorded
