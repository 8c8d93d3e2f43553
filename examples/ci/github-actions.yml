# Save as .github/workflows/latency.yml. The runner has a GPU to itself, and gpuwait on its PATH.
name: latency
on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  gate:
    runs-on: [self-hosted, linux]
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v4
      - name: Check latency
        run: |
          gpuwait check ci/gate.toml --baseline ci/baseline.gpuwait \
            -o gate.gpuwait --junit gate.xml --markdown gate.md
      - name: Show the verdict
        if: always() && hashFiles('gate.md') != ''
        run: cat gate.md >> "$GITHUB_STEP_SUMMARY"
      - name: Keep the trace
        if: failure()
        uses: actions/upload-artifact@v4
        with:
          name: gpuwait
          path: gate.*
