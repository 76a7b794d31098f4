name: Set up loopward
description: Put the loopward binary on the PATH, for `loopward evidence`.

runs:
  using: composite
  steps:
    - shell: bash
      run: '"$GITHUB_ACTION_PATH/install.sh"'
