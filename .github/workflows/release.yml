# Builds, tests and smoke-tests each download on its own system. A tag also drafts a release.
# Signing is skipped where its secrets are not set: docs/install.md lists them.
name: Release

on:
  push:
    tags: ["v*"]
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
        include:
          - { system: linux, runner: ubuntu-24.04 }
          - { system: windows, runner: windows-2025 }
          - { system: macos, runner: macos-26 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    env:
      SYSTEM: ${{ matrix.system }}
      RELEASE_ADDRESS: ${{ github.server_url }}/${{ github.repository }}/releases/latest/download/latest.json
      SIGNS_WINDOWS: ${{ matrix.system == 'windows' && secrets.WINDOWS_CERTIFICATE != '' }}
      SIGNS_MACOS: ${{ matrix.system == 'macos' && secrets.MACOS_CERTIFICATE != '' }}
      NOTARISES: ${{ secrets.APPLE_APP_PASSWORD != '' }}
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: "3.13"
      - uses: actions/setup-node@v5
        with:
          node-version: 22
          package-manager-cache: false
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: ${{ runner.temp }}/micromamba/micromamba${{ runner.os == 'Windows' && '.exe' || '' }}
          init-shell: none

      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: grep --fixed-strings "__version__ = \"${GITHUB_REF_NAME#v}\"" app/doorsill/__init__.py

      - name: Install NSIS
        if: matrix.system == 'windows'
        shell: pwsh
        run: |
          choco install nsis --yes --no-progress
          "${env:ProgramFiles(x86)}\NSIS" >> $env:GITHUB_PATH

      - name: Let the sandbox's tests make user namespaces
        if: matrix.system == 'linux'
        run: sudo sysctl --write kernel.apparmor_restrict_unprivileged_userns=0

      - name: Test
        run: |
          # Tests that need Xvfb or a Secret Service skip elsewhere, unless CI is set.
          if [ "$SYSTEM" != linux ]; then unset CI; fi
          python dev.py test

      - name: Import the Windows certificate
        if: env.SIGNS_WINDOWS == 'true'
        shell: pwsh
        env:
          CERTIFICATE: ${{ secrets.WINDOWS_CERTIFICATE }}
          PASSWORD: ${{ secrets.WINDOWS_CERTIFICATE_PASSWORD }}
        run: |
          $file = "$env:RUNNER_TEMP\certificate.pfx"
          [IO.File]::WriteAllBytes($file, [Convert]::FromBase64String($env:CERTIFICATE))
          $password = ConvertTo-SecureString $env:PASSWORD -AsPlainText -Force
          $imported = Import-PfxCertificate $file -CertStoreLocation Cert:\CurrentUser\My -Password $password
          Remove-Item $file
          "SIGNER=$(($imported | Where-Object HasPrivateKey).Thumbprint)" >> $env:GITHUB_ENV
          $tools = Get-Item "${env:ProgramFiles(x86)}\Windows Kits\10\bin\*\x64\signtool.exe"
          @($tools)[-1].DirectoryName >> $env:GITHUB_PATH

      - name: Import the macOS certificate
        if: env.SIGNS_MACOS == 'true'
        env:
          CERTIFICATE: ${{ secrets.MACOS_CERTIFICATE }}
          PASSWORD: ${{ secrets.MACOS_CERTIFICATE_PASSWORD }}
        run: |
          keychain="$RUNNER_TEMP/signing.keychain-db" file="$RUNNER_TEMP/certificate.p12"
          lock=$(uuidgen)
          echo "$CERTIFICATE" | base64 --decode > "$file"
          security create-keychain -p "$lock" "$keychain"
          security set-keychain-settings "$keychain"
          security unlock-keychain -p "$lock" "$keychain"
          security import "$file" -k "$keychain" -P "$PASSWORD" -T /usr/bin/codesign
          rm "$file"
          security set-key-partition-list -S apple-tool:,apple: -k "$lock" "$keychain" > /dev/null
          security list-keychains -d user -s "$keychain" login.keychain-db
          echo "SIGNER=Developer ID Application" >> "$GITHUB_ENV"

      - name: Build
        run: python dev.py package "$SYSTEM" --release-address "$RELEASE_ADDRESS" ${SIGNER:+--sign "$SIGNER"}

      - name: Notarise
        if: env.SIGNS_MACOS == 'true' && env.NOTARISES == 'true'
        env:
          APPLE_ID: ${{ secrets.APPLE_ID }}
          TEAM: ${{ secrets.APPLE_TEAM_ID }}
          PASSWORD: ${{ secrets.APPLE_APP_PASSWORD }}
        run: |
          xcrun notarytool submit dist/*.dmg --wait --apple-id "$APPLE_ID" --team-id "$TEAM" --password "$PASSWORD"
          # This fails if Apple refused the image.
          xcrun stapler staple dist/*.dmg

      - name: Install it and use it
        run: |
          if [ "$SYSTEM" = linux ]; then
            sudo apt-get install --yes debian-archive-keyring
            sudo env "PATH=$PATH" python dev.py package linux --smoke-only
          else
            python dev.py package "$SYSTEM" --smoke-only
          fi

      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.system }}
          path: |
            dist/*
            !dist/SHA256SUMS
          if-no-files-found: error

  release:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v5
        with:
          merge-multiple: true
      - name: Draft the release
        env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          # Summed here, since stapling changes the disk image.
          sha256sum -- [Dd]oorsill* > SHA256SUMS
          page="$GITHUB_SERVER_URL/$GITHUB_REPOSITORY/releases/tag/$GITHUB_REF_NAME"
          jq --null-input --arg version "${GITHUB_REF_NAME#v}" --arg url "$page" \
            '{version: $version, url: $url}' > latest.json
          gh release create "$GITHUB_REF_NAME" --draft --verify-tag --generate-notes ./*
