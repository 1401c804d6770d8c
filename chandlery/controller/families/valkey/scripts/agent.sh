# Keeps the server in step with its mounted Secret, and writes down what it is doing.
# Each mark is read before its file, so it is never newer than what was applied.

load_logins() {
  mark=$(cat "$CONFIG/logins.mark")
  [ "$mark" != "$logins" ] && [ "$(ask "$LOCAL" ACL LOAD)" = OK ] || return 0
  for each in $(sed -n 's/^user \([^ ]*\) off .*/\1/p' "$CONFIG/users.acl"); do
    ask "$LOCAL" CLIENT KILL USER "$each" | grep -Eqx '[0-9]+' || return 0
  done
  logins=$mark
}

load_settings() {
  mark=$(cat "$CONFIG/settings.mark")
  # Those for more memory than this pod has must wait for the pod that has it.
  [ "$mark" != "$settings" ] && [ "$(cat "$CONFIG/memory")" -le "$MEMORY" ] || return 0
  answer=$(echo "CONFIG SET $(tr '\n' ' ' <"$CONFIG/settings.conf")" | ask "$LOCAL")
  if [ "$answer" = OK ]; then settings=$mark; else echo "Settings refused: $answer"; fi
}

find_role() {
  role=none
  if [ "$(field "$info" loading)" != 0 ]; then
    return
  elif [ "$(field "$info" role)" = master ]; then
    # One that has been cut off and replaced still calls itself the primary, but takes no write.
    if [ -z "$OTHERS" ] || [ "$(count "$info" min_slaves_good_slaves)" -gt 0 ]; then
      role=primary
    fi
  elif [ "$(field "$info" master_link_status)" = up ]; then
    if [ "$(field "$info" slave_priority)" = 0 ]; then
      touch "$DATA/filled"
      ask "$LOCAL" CONFIG SET replica-priority 100 >/dev/null
    fi
    role=replica
  fi
}

find_lag() {
  ahead=$(count "$(ask "$(field "$info" master_host)" INFO replication)" master_repl_offset)
  lag=$((ahead - $(count "$(ask "$LOCAL" INFO replication)" master_repl_offset)))
  [ "$lag" -gt 0 ] || lag=0
}

# The proxy is asked only when the server's count makes it likely that it refuses.
find_limit() {
  full=no
  if [ "$(count "$info" connected_clients)" -gt "$(cat "$CONFIG/maxclients")" ] &&
    [ "$(ask "$LOCAL:$PROXY_PORT" PING)" != PONG ]; then full=yes; fi
}

arm() {
  view=$(watched_by "$LOCAL")
  others=$(echo "$OTHERS" | wc -w)
  if [ "$(count "$view" num-other-sentinels)" -ge "$others" ] &&
    [ "$(count "$view" num-slaves)" -ge "$others" ]; then armed=yes; fi
}

trap 'exit 0' TERM
logins='' settings='' role=none armed=no lag=0 turn=0
while :; do
  info=$(ask "$LOCAL" INFO clients persistence replication)
  case "$OTHERS/$info" in
    /BUSY*) ;; # A lone member stays within reach, so that its script can be killed.
    *) find_role ;;
  esac
  if [ "$role" != none ]; then
    load_logins
    load_settings
  fi
  [ -z "$OTHERS" ] || [ "$armed" = yes ] || arm
  [ "$role" != replica ] || [ $((turn % 30)) != 0 ] || find_lag
  find_limit
  echo "$role ${logins:--} ${settings:--} $armed $lag $full" >"$REPORT.new"
  mv "$REPORT.new" "$REPORT"
  turn=$((turn + 1))
  sleep 2 &
  wait $!
done
