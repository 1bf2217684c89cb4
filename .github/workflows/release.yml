# Makes and tries every package for a tag such as v0.2.0, and publishes them with their checksums.
# It passes actionlint, but has never run on GitHub.
name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  package:
    strategy:
      fail-fast: false
      matrix:
        suite: [bookworm, trixie]
        target: [pi-os, arm64, native]
        include:
          - {suite: bookworm, target: armel}
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    container:
      image: debian:${{ matrix.suite }}
      options: --privileged # the native package is tried in a root with mounts of its own
    defaults:
      run:
        shell: bash
    env:
      SUITE: ${{ matrix.suite }}
      TARGET: ${{ matrix.target }}
    steps:
      - name: Install git, as the version comes from the commit
        run: |
          apt-get update -qq
          apt-get install -y -qq --no-install-recommends ca-certificates git
          git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: scripts/package --suite "$SUITE" --target "$TARGET"
      - run: scripts/test-packages "$SUITE" "$TARGET"
      # GitHub would replace the version's tilde, and the checksums would then name no file.
      - name: Name each package by its system
        run: |
          mkdir release
          for file in "build/packages/$SUITE-$TARGET"/*.deb; do
            cp "$file" "release/$(dpkg-deb --field "$file" Package)_${SUITE}_${TARGET/native/amd64}.deb"
          done
      - uses: actions/upload-artifact@v5
        with:
          name: ${{ matrix.suite }}-${{ matrix.target }}
          path: release
          if-no-files-found: error

  publish:
    needs: package
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - run: sha256sum -- *.deb >SHA256SUMS
      - name: Publish
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          gh release create "$GITHUB_REF_NAME" ./*.deb SHA256SUMS --repo "$GITHUB_REPOSITORY" \
            --verify-tag --title "$GITHUB_REF_NAME" \
            --notes "docs/install.md says which file is yours, and CHANGELOG.md what has changed."
