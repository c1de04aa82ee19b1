# Copy to .github/workflows/. Pull requests get the benchmarks that need no model; all sixteen run weekly.
#
# In the repository's settings, add:
# - the variable HEADROOM_PROBES_URL: where pip finds headroom-probes, as git+https://HOST/PATH.git@COMMIT
# - the secret OPENAI_API_KEY, which only the weekly job reads
name: Compression benchmarks

on:
  pull_request:
  schedule:
    - cron: "17 4 * * 1"
  workflow_dispatch:

permissions:
  contents: read

env:
  SOURCE: ${{ vars.HEADROOM_PROBES_URL }}
  # For one of your own, write py:module:attr, and install its package below.
  COMPRESSOR: headroom

jobs:
  offline:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "headroom-probes[headroom] @ ${SOURCE:?Set the variable HEADROOM_PROBES_URL}"
      - run: headroom-probes suite --offline --compressor "$COMPRESSOR" --ci -o results
      - if: ${{ !cancelled() && hashFiles('results/report_card.md') != '' }}
        run: cat results/report_card.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v5
        with:
          name: offline-results
          path: results

  weekly:
    if: github.event_name != 'pull_request'
    runs-on: ubuntu-latest
    timeout-minutes: 180
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
      - run: pip install "headroom-probes[harness,headroom] @ ${SOURCE:?Set the variable HEADROOM_PROBES_URL}"
      # --run-code runs what the model writes for HumanEval, with limits but no sandbox.
      # Keep this job on a throwaway runner, with a key that has a spending limit of its own.
      - run: >-
          headroom-probes suite --tier 3 --model gpt-6-luna --compressor "$COMPRESSOR"
          --run-code --budget 5 --ci -o results
        env:
          OPENAI_API_KEY: ${{ secrets.OPENAI_API_KEY }}
      - if: ${{ !cancelled() && hashFiles('results/report_card.md') != '' }}
        run: cat results/report_card.md >> "$GITHUB_STEP_SUMMARY"
      - if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v5
        with:
          name: weekly-results
          path: results
