name: skillgen verify
description: Run the commands behind a change's ticks, and write its summary to the job's page.
branding:
  icon: check-square
  color: green

inputs:
  changes:
    description: >-
      Names of changes, separated by spaces. By default, those that the pull request touches if the checkout has a
      fetch-depth of 2 or more, and otherwise all active changes.
    default: ""
  strict:
    description: Whether to fail on open tasks, ticks that nothing checked, advisory checks and missing verdicts.
    default: "false"
  working-directory:
    description: The project's folder, in a repository that holds several.
    default: "."

runs:
  using: composite
  steps:
    - id: python
      uses: actions/setup-python@v7
      with:
        python-version: "3.15"
        update-environment: false # The project's commands keep the project's own Python.
    - name: Install skillgen
      shell: bash
      env:
        PYTHON: ${{ steps.python.outputs.python-path }}
      run: |
        "$PYTHON" -I -m venv "$RUNNER_TEMP/skillgen"
        "$RUNNER_TEMP/skillgen/bin/pip" install --quiet --disable-pip-version-check "$GITHUB_ACTION_PATH"
    - name: Verify
      shell: bash
      working-directory: ${{ inputs.working-directory }}
      env:
        SKILLGEN_ACTION_CHANGES: ${{ inputs.changes }}
        SKILLGEN_ACTION_STRICT: ${{ inputs.strict }}
      run: |
        options=(--summary "$GITHUB_STEP_SUMMARY")
        case $SKILLGEN_ACTION_STRICT in
          true) options+=(--strict) ;;
          false) ;;
          *) echo "The input strict must be true or false." >&2; exit 2 ;;
        esac
        read -r -a changes <<< "${SKILLGEN_ACTION_CHANGES//$'\n'/ }"
        # GitHub checks a pull request out as a merge into its base.
        if [[ ${#changes[@]} = 0 && $GITHUB_EVENT_NAME = pull_request && $(git rev-parse HEAD) = "$GITHUB_SHA" ]] &&
          git rev-parse --quiet --verify HEAD^2 > /dev/null; then
          options+=(--since HEAD^)
        fi
        "$RUNNER_TEMP/skillgen/bin/skillgen" verify "${options[@]}" -- "${changes[@]}"
