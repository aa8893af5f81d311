name: CI

on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: dtolnay/rust-toolchain@stable
        with:
          components: clippy, rustfmt
      - run: npm ci
      - run: npm run lint
      - run: npm run build:types -- --check
      - run: npm run build:notices -- --check

  build:
    name: ${{ matrix.triple }}
    strategy:
      fail-fast: false
      matrix:
        include:
          # The glibc binaries are built against 2.28, the oldest that Node itself runs on.
          - triple: linux-x64-gnu
            runner: ubuntu-24.04
            container: quay.io/pypa/manylinux_2_28_x86_64
          - triple: linux-arm64-gnu
            runner: ubuntu-24.04-arm
            container: quay.io/pypa/manylinux_2_28_aarch64
          - triple: linux-x64-musl
            runner: ubuntu-24.04
            container: node:26-alpine
          - triple: darwin-x64
            runner: macos-15-intel
          - triple: darwin-arm64
            runner: macos-15
          - triple: win32-x64-msvc
            runner: windows-2025
            # So that users need no Visual C++ runtime.
            rustflags: -C target-feature=+crt-static
    runs-on: ${{ matrix.runner }}
    container: ${{ matrix.container }}
    steps:
      - if: matrix.triple == 'linux-x64-musl'
        run: apk add bash build-base curl git
      - uses: actions/checkout@v5
      - if: matrix.triple != 'linux-x64-musl'
        uses: actions/setup-node@v5
        with:
          node-version: 26
      - uses: dtolnay/rust-toolchain@stable
      - run: npm ci
        env:
          RUSTFLAGS: ${{ matrix.rustflags }}
      - run: npm test
      - if: matrix.triple != 'linux-x64-musl'
        shell: bash
        run: for version in 22.19 24; do npm exec --yes --package="node@$version" -- vitest run; done
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.triple }}
          path: ledgerfold.${{ matrix.triple }}.node
          if-no-files-found: error

  publish:
    if: github.ref_type == 'tag'
    needs: [check, build]
    runs-on: ubuntu-24.04
    permissions:
      contents: read
      id-token: write
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-node@v5
        with:
          node-version: 26
      - name: The tag names the version
        run: test "$GITHUB_REF_NAME" = "v$(node -p "require('./package.json').version")"
      - uses: actions/download-artifact@v5
        with:
          path: target/binaries
          merge-multiple: true
      - run: npm ci --ignore-scripts
      - run: npm run build:ts
      - run: node scripts/stage-release.mjs target/binaries target/release-packages
      - name: Publish the platform packages, then the package that depends on them
        run: |
          npm config set "$(npm config get registry | cut -d: -f2-):_authToken" "$NPM_TOKEN"
          for package in ./target/release-packages/platforms/* ./target/release-packages/main; do
            npm publish "$package" --provenance --access public
          done
        env:
          NPM_TOKEN: ${{ secrets.NPM_TOKEN }}
