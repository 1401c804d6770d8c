# Sentinel keeps its votes and its view in its file. Those lines stay, and the rest is rewritten.
file=$DATA/sentinel.conf
umask 077
{
  cat "$CONFIG/sentinel.conf"
  if [ -e "$file" ]; then
    grep '^sentinel ' "$file"
  else
    # With the same ID after a lost volume, the other Sentinels count no extra voter.
    echo "sentinel myid $(echo "$SELF" | sha1sum | cut -c1-40)"
    echo "sentinel announce-ip $SELF"
    cat "$CONFIG/watch.conf"
  fi
} >"$file.new"
sync "$file.new"
mv "$file.new" "$file"
exec valkey-server "$file" --sentinel
