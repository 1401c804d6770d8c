# Runs nginx, which limits tenants to `maxclients`. The server keeps room beyond that for our own
# connections, which go to it directly.

write_config() {
  limit=$(cat "$CONFIG/maxclients")
  case $POD_IP in
    *:*) address="[$POD_IP]" ;;
    *) address=$POD_IP ;;
  esac
  cat >"$RUN/nginx.conf" <<END
daemon off;
pid "$RUN/nginx.pid";
error_log stderr warn;
worker_rlimit_nofile $((2 * MAX_CLIENTS + 200));
events { worker_connections $((2 * MAX_CLIENTS + 100)); }
stream {
  limit_conn_zone \$server_port zone=tenants:64k;
  limit_conn tenants $limit;
  proxy_timeout 21d;
  # The name may have several addresses, and nginx would shun them after a restart of the server.
  upstream server { server $LOCAL:$PORT max_fails=0; }
  server {
    $(printf 'listen %s so_keepalive=on;\n' "$address:$PROXY_PORT" "$LOCAL:$PROXY_PORT" | uniq)
    proxy_pass server;
  }
}
END
}

write_config
"$NGINX" -e stderr -c "$RUN/nginx.conf" &
nginx=$!
# Open connections go on until the server has handed over and stops.
trap 'kill -QUIT "$nginx"; wait "$nginx"; exit 0' TERM QUIT
while kill -0 "$nginx"; do
  if [ "$(cat "$CONFIG/maxclients")" != "$limit" ]; then
    write_config
    kill -HUP "$nginx"
  fi
  sleep 1 &
  wait $!
done
exit 1
