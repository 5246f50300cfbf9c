name: cagelint
description: Find where a repository hands an AI agent's container authority over the host
branding:
  icon: shield
  color: purple

inputs:
  path:
    description: Files and folders to scan, one to a line
    default: .
  fail-on:
    description: "The least severity that fails the step: critical, high, medium, low or never. Empty means the config's, else high"
    default: ""
  min-severity:
    description: The least severity that is reported
    default: medium
  config:
    description: The policy file. Empty means cagelint.toml at the repository root
    default: ""
  baseline:
    description: A baseline, whose findings are left out
    default: ""
  upload-sarif:
    description: "Whether to upload to code scanning, which needs `security-events: write`, and `actions: read` in a private repository"
    default: "false"
  category:
    description: The upload's category. Each use of the Action in one job needs its own
    default: cagelint
  diff:
    description: Whether to also fail when authority widens against the base, and to take the policy from the base
    default: "false"
  diff-fail-on:
    description: "The least severity of a widening that fails the step, or never. Empty means any, unless `fail-on` is never"
    default: ""
  binary:
    description: A cagelint to run in place of a release or a build
    default: ""

outputs:
  sarif:
    description: The path of the SARIF file
    value: ${{ steps.scan.outputs.sarif }}
  total:
    description: How many findings are open
    value: ${{ steps.scan.outputs.total }}
  failing:
    description: How many of them are at `fail-on` or above
    value: ${{ steps.scan.outputs.failing }}
  critical:
    description: How many are critical
    value: ${{ steps.scan.outputs.critical }}
  high:
    description: How many are high
    value: ${{ steps.scan.outputs.high }}
  medium:
    description: How many are medium
    value: ${{ steps.scan.outputs.medium }}
  low:
    description: How many are low
    value: ${{ steps.scan.outputs.low }}
  widened:
    description: "`true` if `diff` found that authority widened, else `false`"
    value: ${{ steps.scan.outputs.widened }}
  approved:
    description: "`true` if a label of the pull request approves exactly those widenings, else `false`"
    value: ${{ steps.scan.outputs.approved }}
  label:
    description: The label that approves them. Empty if nothing widened
    value: ${{ steps.scan.outputs.label }}

# Every value reaches the scripts through the environment, so that none can become shell code.
runs:
  using: composite
  steps:
    - name: Find cagelint
      id: find
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" find
      env:
        INPUT_BINARY: ${{ inputs.binary }}

    - name: Restore an earlier build
      id: cache
      if: steps.find.outputs.cache-key != ''
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.find.outputs.binary }}
        key: ${{ steps.find.outputs.cache-key }}

    - name: Build cagelint
      id: build
      if: steps.find.outputs.cache-key != '' && steps.cache.outputs.cache-hit != 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/install.sh" build

    # Saved here, since a job that the gate fails saves nothing at its end.
    - name: Save the build
      if: steps.build.outcome == 'success'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        path: ${{ steps.find.outputs.binary }}
        key: ${{ steps.find.outputs.cache-key }}

    - name: Scan
      id: scan
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/scan.sh" report
      env:
        CAGELINT: ${{ steps.find.outputs.binary }}
        INPUT_PATH: ${{ inputs.path }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_MIN_SEVERITY: ${{ inputs.min-severity }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_UPLOAD_SARIF: ${{ inputs.upload-sarif }}
        INPUT_DIFF: ${{ inputs.diff }}
        INPUT_DIFF_FAIL_ON: ${{ inputs.diff-fail-on }}
        BASE_COMMIT: ${{ github.event.pull_request.base.sha || github.event.merge_group.base_sha || github.event.before }}
        HEAD_COMMIT: ${{ github.event.pull_request.head.sha }}
        LABELS: ${{ toJSON(github.event.pull_request.labels.*.name) }}

    - name: Upload to code scanning
      if: steps.scan.outputs.upload == 'true'
      uses: github/codeql-action/upload-sarif@ff2f1c621b7f889edc0d3c761ac2e6a3f8cdb0dd # v4.37.7
      with:
        sarif_file: ${{ steps.scan.outputs.sarif }}
        checkout_path: ${{ steps.scan.outputs.checkout }}
        category: ${{ inputs.category }}

    # A failed upload must not leave the job without a verdict.
    - name: Gate
      if: ${{ !cancelled() && steps.scan.outcome == 'success' }}
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/scan.sh" gate
      env:
        FAILING: ${{ steps.scan.outputs.failing }}
        BLOCKED: ${{ steps.scan.outputs.blocked }}
        LABEL: ${{ steps.scan.outputs.label }}
