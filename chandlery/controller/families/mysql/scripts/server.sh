# Runs a server on $DATA that only this pod can reach.
exec "$SERVER" --defaults-file="$CODE/server.cnf" --init-file="$CODE/first.sql" --user="$(id -u)" \
  --datadir="$DATA" --tmpdir="$SCRATCH" --socket="$SCRATCH/socket" --pid-file="$SCRATCH/pid" \
  --skip-networking --log-error="$SCRATCH/server.log"
