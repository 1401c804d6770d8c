# A primary that is about to stop has a replica catch up and take over, so that no write is lost.
is_primary() {
  [ "$(info_field "$(query "$LOCAL" INFO replication)" role)" = master ]
}

deadline=$(($(date +%s) + 20))
while is_primary && [ "$(date +%s)" -lt "$deadline" ]; do
  # This pod's Sentinel is stopping too.
  for peer in $OTHERS; do
    case $(cli "$peer" "$SENTINEL_PORT" SENTINEL FAILOVER main COORDINATED 2>&1) in
      OK | INPROG*) break ;;
    esac
  done
  sleep 1
done
