# Checks every WARD.md of your repository. Save it as .github/workflows/ward.yml, and set the
# repository variable WEAVE_GIT_URL to the git repository that you get weave from.
name: WARD.md

on: [push, pull_request]

permissions:
  contents: read

jobs:
  validate:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - name: Install weave
        env:
          WEAVE_GIT_URL: ${{ vars.WEAVE_GIT_URL }}
        run: cargo install --locked --git "$WEAVE_GIT_URL" weave-ward
      - name: Validate each policy
        shell: bash
        run: git ls-files -z ':(glob,icase)**/WARD.md' | xargs -0 weave validate
