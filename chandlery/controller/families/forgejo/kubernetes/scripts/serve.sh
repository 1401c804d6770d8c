# The pod's mark is the controller's evidence, and a node may have an older Secret for a while.
until [ "$(cat "$CONFIG/start.mark")" = "$MARK" ]; do
  echo "Waiting for the node to renew the Secret."
  sleep 2
done

rm -rf "$TMPDIR"
prepare

set -- --username "$ADMIN" --password "$(cat "$CONFIG/password")" --must-change-password=false
# It is missing at first, and if a tenant removes it. A renamed one keeps its address.
forgejo admin user change-password "$@" ||
  forgejo admin user create "$@" --admin --email "$ADMIN-$(date +%s)@noreply.invalid"

exec "$FORGEJO" --config "$CONFIG/app.ini" web
