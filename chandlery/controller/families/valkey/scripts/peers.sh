# This member's host, and those of the others. A pod's name ends in its place among HOSTS.
SELF='' OTHERS='' place=0
for each in $HOSTS; do
  if [ "$place" = "${POD##*-}" ]; then SELF=$each; else OTHERS="$OTHERS $each"; fi
  place=$((place + 1))
done
