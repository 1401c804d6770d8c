# Sets SELF to this member's host and OTHERS to its peers'. A pod's name ends in its index in HOSTS.
SELF='' OTHERS='' ordinal=0
for peer in $HOSTS; do
  if [ "$ordinal" = "${POD##*-}" ]; then SELF=$peer; else OTHERS="$OTHERS $peer"; fi
  ordinal=$((ordinal + 1))
done
