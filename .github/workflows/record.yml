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
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make record
        env:
          TORCH_INDEX: https://download.pytorch.org/whl/cpu
      - if: failure()
        uses: actions/upload-artifact@v6
        with:
          name: recorded
          path: ext/torch_atlas/recorded
