# Starts one of several members on the local plane. The arguments are its command.
# Replicas copy whatever their primary starts with, so a primary that may have lost writes waits
# for Sentinel to promote a replica.
VALKEYCLI_AUTH=$(sed -n 's/^primaryauth "\(.*\)"$/\1/p' "$SETTINGS")
export VALKEYCLI_AUTH
deadline=$(($(date +%s) + 60))
while ! is_durable "$SETTINGS" && grep -qsF ":$PORT;" "$ROUTE" &&
  [ "$(date +%s)" -lt "$deadline" ] && peer_has_newer_data; do
  sleep 1
done
unset VALKEYCLI_AUTH
exec "$@"
