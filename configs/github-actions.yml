# Qualifies each pull request on the fleet, from GitHub Actions. Copy it to .github/workflows/.
# It is an alternative to [github] in muster.toml, for a coordinator that the job can reach.
#
# Set the variable MUSTER_URL to the coordinator's address, MUSTER_SOURCE to the URL of Muster's
# repository, and the secret MUSTER_TOKEN to what this prints:
#     muster token issue actions --role operator
name: Muster

on: pull_request

permissions: {}

# A push ends the earlier job with SIGINT, at which `muster` cancels its round.
concurrency:
  group: muster-${{ github.event.pull_request.number }}
  cancel-in-progress: true

jobs:
  qualify:
    # A commit's code runs on your own machines. Forks get no secrets, so they would only fail here.
    if: github.event.pull_request.head.repo.full_name == github.repository
    runs-on: ubuntu-latest
    timeout-minutes: 360
    # Values reach the shell as variables, since anyone can choose a branch's name.
    env:
      URL: ${{ vars.MUSTER_URL }}
      HEAD: ${{ github.event.pull_request.head.sha }}
      BASE: ${{ github.event.pull_request.base.ref }}
    steps:
      - name: Install muster
        env:
          SOURCE: ${{ vars.MUSTER_SOURCE }}
        run: cargo install --locked --git "$SOURCE" muster

      - name: Qualify
        env:
          MUSTER_TOKEN: ${{ secrets.MUSTER_TOKEN }}
        # Only `qualified` exits with 0. With `exec`, the signal reaches muster and not the shell.
        run: exec muster --url "$URL" qualify "$HEAD" --base "$BASE" --format junit > muster.xml

      - name: Keep the report
        if: ${{ !cancelled() }}
        uses: actions/upload-artifact@v4
        with:
          name: muster
          path: muster.xml
