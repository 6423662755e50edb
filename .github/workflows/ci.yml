name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    # The script installs Debian's packages, and the format of the code is that of this release's clang-format.
    container:
      image: debian:bookworm
      # TSan turns off address randomisation with a system call that the default profile forbids.
      options: --init --security-opt seccomp=unconfined --shm-size 1g
    timeout-minutes: 45
    steps:
      - name: Install git
        run: apt-get update -qq && apt-get install -y -qq git ca-certificates
      - uses: actions/checkout@v4
      - run: .ci/run
