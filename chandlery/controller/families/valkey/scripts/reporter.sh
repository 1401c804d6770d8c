# Copies the keeper's report to its own pod. The Services choose pods by the role in it.

# POD TYPE BODY
patch() {
  echo "header = \"Authorization: Bearer $(cat "$ACCOUNT/token")\"" |
    curl --config - --silent --show-error --fail --max-time 5 --output /dev/null \
      --cacert "$ACCOUNT/ca.crt" --request PATCH --header "Content-Type: application/$2+json" \
      --data "$3" "$PODS/$1"
}

# One whose node is gone cannot say that it no longer is the primary.
depose() {
  path=/metadata/labels/$(echo "$ROLE_LABEL" | sed 's|/|~1|')
  for each in $MEMBERS; do
    [ "$each" = "$POD" ] || patch "$each" json-patch "[
      {\"op\": \"test\", \"path\": \"$path\", \"value\": \"primary\"},
      {\"op\": \"replace\", \"path\": \"$path\", \"value\": \"none\"}]" 2>/dev/null || :
  done
}

trap 'exit 0' TERM
sent='' turn=0
while :; do
  report=$(cat "$REPORT" 2>/dev/null || echo none)
  role=${report%% *} turn=$((turn + 1))
  # Also now and then, in case somebody has changed it.
  if [ "$report" != "$sent" ] || [ $((turn % 30)) = 0 ]; then
    sent=''
    if patch "$POD" merge-patch "{\"metadata\": {
      \"labels\": {\"$ROLE_LABEL\": \"$role\"}, \"annotations\": {\"$REPORT_KEY\": \"$report\"}}}"
    then
      sent=$report
      [ "$role" != primary ] || depose
    fi
  fi
  sleep 1 &
  wait $!
done
