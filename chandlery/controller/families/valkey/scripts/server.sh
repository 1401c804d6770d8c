# Sets `primary` and `replicas` from the Sentinel with the newest epoch. Fails without a quorum.
query_sentinels() {
  answers=0 epoch=-1 replicas=0
  for peer in $SELF $OTHERS; do
    view=$(sentinel_info "$peer")
    [ -n "$(info_field "$view" ip)" ] || continue
    answers=$((answers + 1))
    replicas=$((replicas + $(info_number "$view" num-slaves)))
    if [ "$(info_number "$view" config-epoch)" -gt "$epoch" ]; then
      epoch=$(info_number "$view" config-epoch) primary=$(info_field "$view" ip)
    fi
  done
  [ "$answers" -ge "$QUORUM" ]
}

# Replicas copy whatever their primary starts with, so a primary that may have lost writes lets
# another member take over.
may_start() {
  query_sentinels || return 1
  [ "$primary" = "$SELF" ] && [ "$replicas" -gt 0 ] || return 0
  [ -e "$DATA/filled" ] || return 1
  is_durable "$CONFIG/server.conf" "$CONFIG/settings.conf" ||
    [ "$(date +%s)" -gt "$deadline" ] || ! peer_has_newer_data
}

# A server that is killed while it saves leaves these files, and a crash loop would fill the volume.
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
  # A member must not be promoted before its first full sync.
  [ -e "$DATA/filled" ] || echo "replica-priority 0"
} >"$WRITABLE_DIR/valkey.conf"
exec valkey-server "$WRITABLE_DIR/valkey.conf"
