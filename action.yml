name: gangcheck
description: Check gang-scheduled Kubernetes workloads for YuniKorn and Volcano
branding: {icon: check-square, color: blue}
inputs:
  paths:
    description: Files and folders to check, one per line
    default: .
  queues:
    description: YuniKorn's queues.yaml, ConfigMap or Helm values, in place of the settings' queues
    default: ""
  config:
    description: The configuration file, if not .gangcheck.yaml
    default: ""
  baseline:
    description: A file of known findings, in place of the settings' baseline
    default: ""
  render:
    description: Run kustomize and helm, which must be on PATH, and check what they make
    default: "false"
  fetch-remote:
    description: With render, let kustomize fetch remote bases
    default: "false"
  strict:
    description: Fail on warnings too
    default: "false"
runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v6
      with:
        python-version: "3.13"
        # The caller's later steps keep their Python. But outside /opt/hostedtoolcache this one finds its libpython
        # only through LD_LIBRARY_PATH, so each step below sets that for itself.
        update-environment: false
    - name: Install gangcheck
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        BIN: ${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        "$PYTHON" -m venv "$RUNNER_TEMP/gangcheck"
        "$RUNNER_TEMP/gangcheck/$BIN/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
    - name: Lint
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        PATHS: ${{ inputs.paths }}
        QUEUES: ${{ inputs.queues }}
        CONFIG: ${{ inputs.config }}
        BASELINE: ${{ inputs.baseline }}
        RENDER: ${{ inputs.render }}
        FETCH_REMOTE: ${{ inputs.fetch-remote }}
        STRICT: ${{ inputs.strict }}
        BIN: ${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}
      run: |
        export LD_LIBRARY_PATH="${PYTHON%/bin/*}/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
        arguments=(--format github)
        if [ -n "$QUEUES" ]; then arguments+=("--queues=$QUEUES"); fi
        if [ -n "$CONFIG" ]; then arguments+=("--config=$CONFIG"); fi
        if [ -n "$BASELINE" ]; then arguments+=("--baseline=$BASELINE"); fi
        if [ "$RENDER" = true ]; then arguments+=(--render); fi
        if [ "$FETCH_REMOTE" = true ]; then arguments+=(--fetch-remote); fi
        if [ "$STRICT" = true ]; then arguments+=(--strict); fi
        arguments+=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$PATHS"
        "$RUNNER_TEMP/gangcheck/$BIN/gangcheck" lint "${arguments[@]}"
