# Copy this to .github/workflows/walmap.yaml in the repository that holds your walmap project and your migrations.
# It needs no database, broker or registry of yours, and `walmap check` marks its findings on the pull request's lines.
name: walmap

on: pull_request

permissions:
  contents: read

jobs:
  contracts:
    runs-on: ubuntu-latest # has PostgreSQL's programs
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # --against reads the base branch

      - name: Install walmap
        env:
          ARCHIVE: ${{ vars.WALMAP_ARCHIVE }} # where you keep the linux_amd64 archive that `make dist` builds
        run: curl --fail --silent --show-error --location "$ARCHIVE" | sudo tar -xz -C /usr/local/bin walmap

      # db/schema.sql is `pg_dump --schema-only` of the database as it is before the pull request.
      - name: Check the new migrations and the contracts
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
        run: |
          mapfile -d '' migrations < <(git diff -z --name-only --diff-filter=A "$BASE" -- db/migrations)
          walmap check --against "$BASE" --sql db/schema.sql "${migrations[@]/#/--sql=}"

      - name: Run the tests
        run: walmap test
