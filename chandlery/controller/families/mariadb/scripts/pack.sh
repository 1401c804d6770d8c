# Writes the running server's files in $DATA to the standard output. The arguments say how to log in.
mariadb-backup "$@" --backup --stream=mbstream --datadir="$DATA" --target-dir="${TMPDIR:-/tmp}" \
  --databases-exclude=lost+found | zstd -1 --quiet
