# Tells each pull request what the compressor would lose, and fails it below the floors.
# Copy it to .github/workflows/, and change the five settings. As it stands, it runs in this repository.
name: Compression

on: pull_request

permissions:
  contents: read
  pull-requests: write

env:
  # Where pip finds headroom-probes: a path, or "headroom-probes[headroom] @ git+URL@COMMIT".
  PROBES: .
  # A folder of your own recordings or transcripts. When empty, the demo makes one.
  TRAFFIC: ""
  COMPRESSOR: reference
  FLOORS: examples/pull-request-floors.toml
  # A file from `replay --baseline FILE --update-baseline`, to fail on any new loss. When empty, none is checked.
  BASELINE: ""

jobs:
  report:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false

      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"

      - name: Install
        run: pip install "$PROBES"

      - name: Replay
        run: |
          if [ -z "$TRAFFIC" ]; then
            TRAFFIC="$RUNNER_TEMP/demo"
            headroom-probes demo --output "$TRAFFIC" >/dev/null
          fi
          headroom-probes replay "$TRAFFIC" --compressor "$COMPRESSOR" --output trial >/dev/null

      # The terminal report quotes tool results with no masking, so it stays out of the log.
      - name: Check the floors
        run: >-
          headroom-probes analyze trial --floors "$FLOORS" ${BASELINE:+--baseline "$BASELINE"}
          --markdown summary.md --html report.html >/dev/null

      - name: Summarize the job
        if: ${{ !cancelled() && hashFiles('summary.md') != '' }}
        run: tee -a "$GITHUB_STEP_SUMMARY" <summary.md

      # A fork's token cannot comment. Its pull request still gets the job's summary.
      - name: Comment
        if: ${{ !cancelled() && hashFiles('summary.md') != '' && github.event.pull_request.head.repo.full_name == github.repository }}
        env:
          GH_TOKEN: ${{ github.token }}
          PULL_REQUEST: ${{ github.event.pull_request.html_url }}
        run: gh pr comment "$PULL_REQUEST" --body-file summary.md --edit-last --create-if-none

      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() && hashFiles('report.html') != '' }}
        with:
          name: compression-report
          path: report.html
