# Publishes the wheels, the image and the chart for a tag such as v0.3.0. It has never run: the tests check it with
# actionlint, and run the steps that check the tag and package the chart.
#
# To use it, set the repository variable REGISTRY to a host and path such as registry.example/team. Create the
# environment `release` with the secrets REGISTRY_USERNAME and REGISTRY_PASSWORD, and register this workflow as a
# trusted publisher with the Python package index.
name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  REGISTRY: ${{ vars.REGISTRY }}

defaults:
  run:
    shell: bash

jobs:
  test:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        # The upgrade tests install earlier releases from the history.
        with: {fetch-depth: 0, persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "3.12"}
      - name: Check the tag and the settings
        run: |
          version=$(python3 -c 'import webhook; print(webhook.__version__)')
          if [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag must be v$version, the version of this commit."
            exit 1
          fi
          if [ -z "$REGISTRY" ]; then
            echo "::error::Set the repository variable REGISTRY, such as registry.example/team."
            exit 1
          fi
      - uses: mamba-org/setup-micromamba@v2
      - run: bash .ci/run

  pure-python:
    runs-on: ubuntu-24.04
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - run: pipx run build
      - uses: actions/upload-artifact@v6
        with: {name: python-pure, path: dist, if-no-files-found: error}

  compiled:
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
        python: ["3.11", "3.12", "3.13"]
    runs-on: ${{ matrix.runner }}
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: actions/setup-python@v6
        with: {python-version: "${{ matrix.python }}"}
      - run: make wheel
      - name: Give the wheel a manylinux tag, and try it
        run: |
          pip install auditwheel patchelf
          auditwheel repair --wheel-dir wheelhouse dist/*.whl
          pip install wheelhouse/*.whl
          gangcheck lint examples/job-good.yaml
      - uses: actions/upload-artifact@v6
        with:
          name: python-${{ matrix.python }}-${{ matrix.runner }}
          path: wheelhouse
          if-no-files-found: error

  # Each architecture is built on its own runner, since mypyc would take too long under emulation.
  image:
    needs: [test, pure-python, compiled]
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, architecture: amd64}
          - {runner: ubuntu-24.04-arm, architecture: arm64}
    runs-on: ${{ matrix.runner }}
    environment: release
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - name: Build, try and push the image
        env:
          ARCHITECTURE: ${{ matrix.architecture }}
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          image="$REGISTRY/gangcheck:${GITHUB_REF_NAME#v}-$ARCHITECTURE"
          docker build --tag "$image" .
          docker run --rm --interactive --read-only "$image" lint - < examples/job-good.yaml
          docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<< "$PASSWORD"
          docker push "$image"

  chart:
    needs: image
    runs-on: ubuntu-24.04
    environment: release
    steps:
      - uses: actions/checkout@v6
        with: {persist-credentials: false}
      - uses: azure/setup-helm@v4
      - name: Package the chart with the published image as its default
        run: |
          sed -i "s|localhost/gangcheck|$REGISTRY/gangcheck|" manifests/chart/values.yaml
          helm package manifests/chart --destination dist
      - name: Join the images under one tag, and push the chart
        env:
          USERNAME: ${{ secrets.REGISTRY_USERNAME }}
          PASSWORD: ${{ secrets.REGISTRY_PASSWORD }}
        run: |
          image="$REGISTRY/gangcheck:${GITHUB_REF_NAME#v}"
          docker login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<< "$PASSWORD"
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
          helm registry login "${REGISTRY%%/*}" --username "$USERNAME" --password-stdin <<< "$PASSWORD"
          helm push dist/*.tgz "oci://$REGISTRY/charts"

  # These go last, since a package index never takes the same version twice.
  wheels:
    needs: chart
    runs-on: ubuntu-24.04
    environment: release
    permissions:
      id-token: write
    steps:
      - uses: actions/download-artifact@v8
        with: {pattern: python-*, merge-multiple: true, path: dist}
      - uses: pypa/gh-action-pypi-publish@release/v1
