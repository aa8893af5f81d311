#!/usr/bin/env bash
# Runs a command with LEDGERFOLD_POSTGRES_URL naming a throwaway PostgreSQL server on loopback.
# Usage: scripts/with-postgres.sh npm run test:ci
set -euo pipefail

bin=$(pg_config --bindir)
data=$(mktemp -d)
port=$(node -e "const s = net.createServer().listen(0, '127.0.0.1', () => { console.log(String(s.address().port)); s.close() })")

owner=()
if ((EUID == 0)); then # PostgreSQL refuses to run as root.
  chown postgres "$data"
  owner=(runuser -u postgres --)
fi
as_owner() { (cd "$data" && "${owner[@]}" "$@" >/dev/null); }

trap 'as_owner "$bin/pg_ctl" stop -D . -m immediate || true; rm -rf "$data"' EXIT
as_owner "$bin/initdb" -D . -U postgres --auth=trust --encoding=UTF8 --no-locale --no-sync
as_owner "$bin/pg_ctl" start -D . -l server.log -o "-h 127.0.0.1 -p $port -k $data"

LEDGERFOLD_POSTGRES_URL="postgres://postgres@127.0.0.1:$port/postgres" "$@"
