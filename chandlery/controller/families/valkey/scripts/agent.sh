# Applies the mounted Secret to the server, and writes the server's state to $REPORT.
# A checksum (*.mark) is read before its file, so it is never newer than what was applied.

load_logins() {
  checksum=$(cat "$CONFIG/logins.mark")
  [ "$checksum" != "$logins" ] && [ "$(query "$LOCAL" ACL LOAD)" = OK ] || return 0
  for username in $(sed -n 's/^user \([^ ]*\) off .*/\1/p' "$CONFIG/users.acl"); do
    query "$LOCAL" CLIENT KILL USER "$username" | grep -Eqx '[0-9]+' || return 0
  done
  logins=$checksum
}

load_settings() {
  checksum=$(cat "$CONFIG/settings.mark")
  # Settings for more memory than this pod has must wait for the resized pod.
  [ "$checksum" != "$settings" ] && [ "$(cat "$CONFIG/memory")" -le "$MEMORY" ] || return 0
  reply=$(echo "CONFIG SET $(tr '\n' ' ' <"$CONFIG/settings.conf")" | query "$LOCAL")
  if [ "$reply" = OK ]; then settings=$checksum; else echo "Settings refused: $reply"; fi
}

find_role() {
  role=none
  if [ "$(info_field "$info" loading)" != 0 ]; then
    return
  elif [ "$(info_field "$info" role)" = master ]; then
    # A primary that was cut off and replaced still reports this role, but accepts no writes.
    if [ -z "$OTHERS" ] || [ "$(info_number "$info" min_slaves_good_slaves)" -gt 0 ]; then
      role=primary
    fi
  elif [ "$(info_field "$info" master_link_status)" = up ]; then
    if [ "$(info_field "$info" slave_priority)" = 0 ]; then
      touch "$DATA/filled"
      query "$LOCAL" CONFIG SET replica-priority 100 >/dev/null
    fi
    role=replica
  fi
}

find_lag() {
  primary=$(info_field "$info" master_host)
  primary_offset=$(info_number "$(query "$primary" INFO replication)" master_repl_offset)
  lag=$((primary_offset - $(info_number "$(query "$LOCAL" INFO replication)" master_repl_offset)))
  [ "$lag" -gt 0 ] || lag=0
}

# Probes the proxy only when the server's client count suggests that the limit is reached.
find_limit() {
  at_limit=no
  if [ "$(info_number "$info" connected_clients)" -gt "$(cat "$CONFIG/maxclients")" ] &&
    [ "$(query "$LOCAL:$PROXY_PORT" PING)" != PONG ]; then at_limit=yes; fi
}

check_failover_ready() {
  view=$(sentinel_info "$LOCAL")
  peer_count=$(echo "$OTHERS" | wc -w)
  if [ "$(info_number "$view" num-other-sentinels)" -ge "$peer_count" ] &&
    [ "$(info_number "$view" num-slaves)" -ge "$peer_count" ]; then failover_ready=yes; fi
}

trap 'exit 0' TERM
logins='' settings='' role=none failover_ready=no lag=0 iteration=0
while :; do
  info=$(query "$LOCAL" INFO clients persistence replication)
  case "$OTHERS/$info" in
    /BUSY*) ;; # A single member stays reachable, so that its Lua script can be killed.
    *) find_role ;;
  esac
  if [ "$role" != none ]; then
    load_logins
    load_settings
  fi
  [ -z "$OTHERS" ] || [ "$failover_ready" = yes ] || check_failover_ready
  [ "$role" != replica ] || [ $((iteration % 30)) != 0 ] || find_lag
  find_limit
  echo "$role ${logins:--} ${settings:--} $failover_ready $lag $at_limit" >"$REPORT.new"
  mv "$REPORT.new" "$REPORT"
  iteration=$((iteration + 1))
  sleep 2 &
  wait $!
done
