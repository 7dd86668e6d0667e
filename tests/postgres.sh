#!/usr/bin/env bash
# A scratch cluster of Debian's PostgreSQL, on loopback: postgres.sh start|stop FOLDER [PORT]
# With FOLDER/server.crt and FOLDER/server.key, it takes TLS only, and the password `open-sesame`.
set -euo pipefail
folder=$2
programs=$(printf '%s\n' /usr/lib/postgresql/*/bin | tail -n 1)
cd /

# PostgreSQL refuses to run as root.
as_owner() { if [ "$EUID" = 0 ]; then runuser -u postgres -- "$programs/$1" "${@:2}"; else "$programs/$1" "${@:2}"; fi >/dev/null; }

if [ "$1" = stop ]; then
    as_owner pg_ctl stop -D "$folder/data" -m immediate
    exit
fi
if [ ! -d "$folder/data" ]; then
    mkdir -p "$folder"
    echo open-sesame >"$folder/password"
    chmod -R go= "$folder"
    if [ "$EUID" = 0 ]; then chown -R postgres "$folder"; fi
    as_owner initdb -D "$folder/data" -U postgres --pwfile "$folder/password" --auth trust --encoding UTF8 --no-locale --no-sync
    if [ -f "$folder/server.crt" ]; then
        echo "hostssl all all all scram-sha-256" >"$folder/data/pg_hba.conf"
        printf '%s\n' "ssl = on" "ssl_cert_file = '../server.crt'" "ssl_key_file = '../server.key'" >>"$folder/data/postgresql.conf"
    fi
fi
as_owner pg_ctl start -D "$folder/data" -l "$folder/log" -o "-h 127.0.0.1 -p $3 -k $folder"
