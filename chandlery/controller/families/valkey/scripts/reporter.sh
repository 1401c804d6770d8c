# Copies agent.sh's report to this pod's metadata. The Services select pods by the role label.

# patch POD TYPE BODY
patch() {
  echo "header = \"Authorization: Bearer $(cat "$ACCOUNT/token")\"" |
    curl --config - --silent --show-error --fail --max-time 5 --output /dev/null \
      --cacert "$ACCOUNT/ca.crt" --request PATCH --header "Content-Type: application/$2+json" \
      --data "$3" "$PODS/$1"
}

# A former primary whose node is gone cannot remove its own label.
demote_others() {
  path=/metadata/labels/$(echo "$ROLE_LABEL" | sed 's|/|~1|')
  for peer in $MEMBERS; do
    [ "$peer" = "$POD" ] || patch "$peer" json-patch "[
      {\"op\": \"test\", \"path\": \"$path\", \"value\": \"primary\"},
      {\"op\": \"replace\", \"path\": \"$path\", \"value\": \"none\"}]" 2>/dev/null || :
  done
}

trap 'exit 0' TERM
sent='' iteration=0
while :; do
  report=$(cat "$REPORT" 2>/dev/null || echo none)
  role=${report%% *} iteration=$((iteration + 1))
  # Also resends periodically, in case somebody has changed the label.
  if [ "$report" != "$sent" ] || [ $((iteration % 30)) = 0 ]; then
    sent=''
    if patch "$POD" merge-patch "{\"metadata\": {
      \"labels\": {\"$ROLE_LABEL\": \"$role\"}, \"annotations\": {\"$REPORT_KEY\": \"$report\"}}}"
    then
      sent=$report
      [ "$role" != primary ] || demote_others
    fi
  fi
  sleep 1 &
  wait $!
done
