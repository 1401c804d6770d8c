# Writes a snapshot to $WORK/dump.rdb. HOSTS are the members that may be the primary.

# Sets `info` and `source`. A replica spares the primary the fork, and Sentinel would take
# this client for a member. Of several members, a primary without replicas has been replaced.
find_source() {
  for peer in $HOSTS; do
    info=$(query "$peer" INFO replication)
    [ "$(info_field "$info" role)" = master ] || continue
    source=$(echo "$info" |
      sed -n 's/^slave[0-9]*:ip=\([^,]*\),port=\([1-9][0-9]*\),state=online.*/\1:\2/p' | head -n 1)
    [ "$peer" != "$HOSTS" ] || source=${source:-$peer}
    [ -z "$source" ] || return 0
  done
  return 1
}

if ! find_source; then
  echo "No primary answers: $(echo "$info" | head -n 1)" >&2
  exit 1
fi

offset=$(info_number "$info" master_repl_offset) deadline=$(($(date +%s) + 120))
while [ "$(info_number "$(query "$source" INFO replication)" master_repl_offset)" -lt "$offset" ]; do
  if [ "$(date +%s)" -gt "$deadline" ]; then
    echo "The replica has not caught up with the primary in two minutes." >&2
    exit 1
  fi
  sleep 1
done

# `valkey-cli --rdb` names no version, so it is sent an old format that cannot hold all data.
# A server that starts as a replica is sent the current one. It is stopped once the file is
# complete, and the delay keeps it from loading the keys until then.
cd "$WORK"
# The log goes through a pipe, since a file would stay empty on a full disk.
rm -f copy.log
mkfifo copy.log
valkey-server - >copy.log <<END &
port 0
unixsocket copy.sock
save ""
key-load-delay 1000000
replica-priority 0
tls-replication yes
tls-cert-file "$TLS/tls.crt"
tls-key-file "$TLS/tls.key"
tls-ca-cert-file "$TLS/ca.crt"
primaryuser $ADMIN
primaryauth "$VALKEYCLI_AUTH"
replicaof ${source%:*} $(port_of "$source")
END
copy=$!
trap 'kill -KILL "$copy" 2>/dev/null || :; rm -f copy.sock copy.log' EXIT

# The replica retries for ever, and logs each attempt. It also logs when it begins to load the file.
attempts=0 cause="its server stopped."
while [ ! -e dump.rdb ] && [ "$attempts" -le 5 ] && read -r line; do
  case $line in
    *'REPLICA sync started'*) attempts=$((attempts + 1)) ;;
    *' # '*) case $cause in *'No space left'*) ;; *) cause=${line#* # } ;; esac ;;
  esac
done <copy.log
kill -KILL "$copy" 2>/dev/null || :
if [ ! -e dump.rdb ]; then
  echo "The snapshot did not arrive: $cause" >&2
  exit 1
fi

if ! valkey-check-rdb dump.rdb; then
  echo "The snapshot is damaged: valkey-check-rdb refuses it." >&2
  exit 1
fi
