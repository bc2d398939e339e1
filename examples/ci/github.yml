# Save as .github/workflows/gpuleak.yml. wheels/ holds the result of `pip wheel` on gpuleak's source.
name: GPU leaks
on: [push, pull_request]

jobs:
  gpuleak:
    runs-on: [self-hosted, gpu]
    permissions:
      contents: read
      security-events: write
    steps:
      - uses: actions/checkout@v4
      - run: pip install --no-index --find-links wheels gpuleak
      - run: gpuleak doctor
      - run: gpuleak run --baseline leaks.json --sarif gpuleak.sarif --html gpuleak.html -- make test
      - uses: github/codeql-action/upload-sarif@v4
        if: ${{ !cancelled() }}
        with:
          sarif_file: gpuleak.sarif
      - uses: actions/upload-artifact@v4
        if: failure()
        with:
          name: gpuleak
          path: gpuleak.html
