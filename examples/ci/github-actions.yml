# Save as .github/workflows/latency.yml. The runner has a GPU to itself, and gpuwait on its PATH.
# To make or renew the baselines, start this workflow by hand, unpack its artifact into ci/, and commit that.
name: latency
on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

jobs:
  gate:
    if: github.event_name != 'workflow_dispatch'
    runs-on: [self-hosted, linux]
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          lfs: true
      - name: Check the program's step
        run: |
          gpuwait check --baseline ci/train-1.gpuwait --baseline ci/train-2.gpuwait --baseline ci/train-3.gpuwait \
            -o gate-train.gpuwait --junit gate-train.xml --markdown gate-train.md -- python train.py
      - name: Check a scenario's latency
        run: |
          gpuwait check ci/gate.toml --baseline ci/mix.gpuwait \
            -o gate-mix.gpuwait --junit gate-mix.xml --markdown gate-mix.md
      - name: Show the verdicts
        if: always() && hashFiles('gate-*.md') != ''
        run: cat gate-*.md >> "$GITHUB_STEP_SUMMARY"
      - name: Keep the traces
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: gpuwait
          path: gate-*

  renew:
    if: github.event_name == 'workflow_dispatch'
    runs-on: [self-hosted, linux]
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
      - name: Record the baselines
        run: |
          for run in 1 2 3; do gpuwait record --quiet -o "ci/train-$run.gpuwait" -- python train.py; done
          gpuwait run ci/gate.toml -o ci/mix.gpuwait
      - uses: actions/upload-artifact@v4
        with:
          name: baselines
          path: ci/*.gpuwait
