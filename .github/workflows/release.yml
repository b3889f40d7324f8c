# Builds the installers for a tag such as v1.2.0, and attaches them to a draft release.
name: Release

on:
  push:
    tags: ['v*']
  workflow_dispatch:

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        os: [ubuntu-24.04, macos-15, windows-2025]
    runs-on: ${{ matrix.os }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      # The installers take in this Node.
      - uses: actions/setup-node@v5
        with:
          node-version: 24
          package-manager-cache: false
      # libzenohc and its licences come from conda-forge.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Check that the tag is the package's version
        if: github.ref_type == 'tag'
        run: test "$GITHUB_REF_NAME" = "v$(node --print 'require("./package.json").version')"
      - name: Build the installers
        env:
          CERTIFICATE: ${{ (runner.os == 'macOS' && secrets.MAC_CERTIFICATE) || (runner.os == 'Windows' && secrets.WINDOWS_CERTIFICATE) || '' }}
          CSC_KEY_PASSWORD: ${{ (runner.os == 'macOS' && secrets.MAC_CERTIFICATE_PASSWORD) || (runner.os == 'Windows' && secrets.WINDOWS_CERTIFICATE_PASSWORD) || '' }}
          APPLE_ID: ${{ runner.os == 'macOS' && secrets.APPLE_ID || '' }}
          APPLE_APP_SPECIFIC_PASSWORD: ${{ runner.os == 'macOS' && secrets.APPLE_APP_SPECIFIC_PASSWORD || '' }}
          APPLE_TEAM_ID: ${{ runner.os == 'macOS' && secrets.APPLE_TEAM_ID || '' }}
        # electron-builder would take an empty CSC_LINK for a path.
        run: |
          if [ -n "$CERTIFICATE" ]; then export CSC_LINK="$CERTIFICATE"; fi
          npm run dist
      - name: Stop the demo fleet with the packaged command
        env:
          ALLSTOP_KEY_STORE: file
        run: |
          allstop=$(find dist -type f -ipath '*/resources/bin/allstop*')
          "$allstop" demo > demo.log 2>&1 &
          trap 'kill $!; cat demo.log' EXIT
          for _ in {1..60}; do
            if "$allstop" --demo doctor; then break; fi
            sleep 1
          done
          "$allstop" --demo stop --wait 60
      - name: Pack the npm package
        if: runner.os == 'Linux'
        run: npm pack --pack-destination dist
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ runner.os }}
          if-no-files-found: error
          path: |
            dist/*.deb
            dist/*.AppImage
            dist/*.dmg
            dist/*.exe
            dist/*.tgz

  draft:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Make a draft release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum allstop-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --title "Allstop $GITHUB_REF_NAME" allstop-* SHA256SUMS
