name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    container:
      image: swift:6.3-bookworm
      # The tests trace programs and start browsers, which Docker's default filter gets in the way of.
      options: --init --security-opt seccomp=unconfined
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends make python3
      - uses: actions/checkout@v4
      - run: .ci/run
