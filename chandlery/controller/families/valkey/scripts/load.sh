cd "$WORK"
if ! valkey-check-rdb dump.rdb; then
  echo "The snapshot is damaged: valkey-check-rdb refuses it."
  exit 1
fi

# Loads the snapshot into a temporary server, to prove that this size and release can hold it.
valkey-server --port 0 --unixsocket trial.sock --dir . --save '' --databases "$DATABASES" \
  --maxclients "$MAX_CLIENTS" --logfile trial.log &
server=$!
until [ "$(valkey-cli -s trial.sock PING 2>&1)" = PONG ]; do
  if ! kill -0 "$server" 2>/dev/null; then
    echo "Valkey cannot load the snapshot: $(tail -n 1 trial.log | sed 's/^[^#*]*[#*] //')"
    exit 1
  fi
  sleep 0.2
done
used=$(valkey-cli -s trial.sock INFO memory | tr -d '\r' | sed -n 's/^used_memory://p')
kill "$server"
wait "$server"

# A drill keeps nothing.
[ -n "${DATA:-}" ] || exit 0
if [ -n "$MAXMEMORY" ] && [ "$used" -gt "$MAXMEMORY" ]; then
  # The service would evict keys at once, or refuse every write.
  echo "$TOO_SMALL" | sed "s/{needed}/$((used / 1048576 + 1))/"
  exit 1
fi
if [ "$APPENDONLY" = yes ]; then
  # With appendonly, Valkey reads only its AOF, whose base file may be a snapshot.
  mkdir -p "$DATA/appendonlydir"
  cp dump.rdb "$DATA/appendonlydir/appendonly.aof.1.base.rdb"
  echo "file appendonly.aof.1.base.rdb seq 1 type b" >"$DATA/appendonlydir/appendonly.aof.manifest"
else
  cp dump.rdb "$DATA/dump.rdb"
fi
sync -f "$DATA"
