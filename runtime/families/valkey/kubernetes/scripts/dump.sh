info=$(ask "$HOST" INFO replication)
if [ "$(field "$info" role)" != master ]; then
  echo "No primary answers: $(echo "$info" | head -n 1)"
  exit 1
fi

# A replica spares the primary the fork, and Sentinel would take this client for a member.
source=$(echo "$info" | sed -n 's/^slave[0-9]*:ip=\([^,]*\),.*state=online.*/\1/p' | head -n 1)
written=$(count "$info" master_repl_offset) deadline=$(($(date +%s) + 120))
while [ -n "$source" ] &&
  [ "$(count "$(ask "$source" INFO replication)" master_repl_offset)" -lt "$written" ]; do
  if [ "$(date +%s)" -gt "$deadline" ]; then
    echo "The replica has not caught up with the primary in two minutes."
    exit 1
  fi
  sleep 1
done

PATIENCE=6h cli "${source:-$HOST}" "$PORT" --user "$ADMIN" --rdb "$WORK/dump.rdb"
valkey-check-rdb "$WORK/dump.rdb"
