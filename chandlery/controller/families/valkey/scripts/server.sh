# Sets `primary` and `replicas` from the newest view that a majority of Sentinels can give.
consult() {
  answers=0 epoch=-1 replicas=0
  for each in $SELF $OTHERS; do
    view=$(watched_by "$each")
    [ -n "$(field "$view" ip)" ] || continue
    answers=$((answers + 1))
    replicas=$((replicas + $(count "$view" num-slaves)))
    if [ "$(count "$view" config-epoch)" -gt "$epoch" ]; then
      epoch=$(count "$view" config-epoch) primary=$(field "$view" ip)
    fi
  done
  [ "$answers" -ge "$QUORUM" ]
}

# Replicas copy whatever their primary starts with, so one that may have lost writes lets another
# take over.
may_start() {
  consult || return 1
  [ "$primary" = "$SELF" ] && [ "$replicas" -gt 0 ] || return 0
  [ -e "$DATA/filled" ] || return 1
  is_durable "$CONFIG/server.conf" "$CONFIG/settings.conf" ||
    [ "$(date +%s)" -gt "$deadline" ] || ! outlived
}

# A server that is killed while it saves leaves these, and a crash loop would fill the volume.
rm -f "$DATA"/temp-*.rdb "$DATA"/temp-rewriteaof-*.aof

trap 'exit 0' TERM
primary=$SELF deadline=$(($(date +%s) + 60))
if [ -n "$OTHERS" ] && ! may_start; then
  echo "Waiting for the Sentinels to name a primary that has the data."
  until may_start; do sleep 1; done
fi

# Sentinel has the server rewrite this file, so it cannot be the mounted one.
{
  cat "$CONFIG/server.conf" "$CONFIG/settings.conf"
  echo "replica-announce-ip $SELF"
  if [ "$primary" = "$SELF" ]; then
    touch "$DATA/filled"
  else
    echo "replicaof $primary $PORT"
  fi
  # Until it has had the data, it must not be promoted.
  [ -e "$DATA/filled" ] || echo "replica-priority 0"
} >"$OWN/valkey.conf"
exec valkey-server "$OWN/valkey.conf"
