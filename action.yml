name: gangcheck
description: Check gang-scheduled Kubernetes workloads for YuniKorn and Volcano
branding: {icon: check-square, color: blue}
inputs:
  paths:
    description: Files and folders to check, one per line
    default: .
  queues:
    description: YuniKorn's queues.yaml, or its ConfigMap
    default: ""
  config:
    description: The configuration file, if not .gangcheck.yaml
    default: ""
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
        update-environment: false
    - name: Install gangcheck
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
        BIN: ${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}
      run: |
        "$PYTHON" -m venv "$RUNNER_TEMP/gangcheck"
        "$RUNNER_TEMP/gangcheck/$BIN/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
    - name: Lint
      shell: bash
      env:
        PATHS: ${{ inputs.paths }}
        QUEUES: ${{ inputs.queues }}
        CONFIG: ${{ inputs.config }}
        STRICT: ${{ inputs.strict }}
        BIN: ${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}
      run: |
        arguments=(--format github)
        if [ -n "$QUEUES" ]; then arguments+=("--queues=$QUEUES"); fi
        if [ -n "$CONFIG" ]; then arguments+=("--config=$CONFIG"); fi
        if [ "$STRICT" = true ]; then arguments+=(--strict); fi
        arguments+=(--)
        while IFS= read -r path; do
          if [ -n "$path" ]; then arguments+=("$path"); fi
        done <<< "$PATHS"
        "$RUNNER_TEMP/gangcheck/$BIN/gangcheck" lint "${arguments[@]}"
