name: Packages
on:
  push:
    branches: [main]
  pull_request:
permissions:
  contents: read
jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-latest, macos-latest, windows-latest]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    env:
      NIGHTJAR_HOST: electron
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: 26
          cache: npm
      - run: npm ci
      - name: End-to-end tests in Electron
        if: runner.os != 'Linux'
        run: npm run test:e2e
      - name: End-to-end tests in Electron, on a virtual display
        if: runner.os == 'Linux'
        run: xvfb-run -a -s '-screen 0 1600x1000x24' npm run test:e2e
      - run: npm run package
      - uses: actions/upload-artifact@v4
        with:
          name: nightjar-${{ runner.os }}
          path: |
            dist/*.AppImage
            dist/*.tar.gz
            dist/*.dmg
            dist/*.exe
