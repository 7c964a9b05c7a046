name: Other torch releases

on:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false
      matrix:
        include:
          - torch: 2.6.0
            index: https://download.pytorch.org/whl/cpu
          - torch: newest
            index: https://download.pytorch.org/whl/cpu
          - torch: nightly
            index: https://download.pytorch.org/whl/nightly/cpu
    steps:
      - uses: actions/checkout@v6
      - uses: actions/setup-python@v6
        with:
          python-version: "3.11"
      - run: make test
        env:
          TORCH: ${{ matrix.torch }}
          TORCH_INDEX: ${{ matrix.index }}
