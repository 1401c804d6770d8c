# Writes a backup to $WORK.

cd "$WORK"
version=$(sql "$HOST" --execute='SELECT version()')
echo "$DATABASE $(series_of "$version")" >about.txt
# An event is enabled only on the member where it was made, which may not be the one that is copied.
for member in $MEMBERS; do
  sql "$member" --execute="SELECT HEX(event_name) FROM information_schema.events
    WHERE event_schema = '$DATABASE' AND status = 'ENABLED'" || echo "$member is down." >&2
done >events.txt
copy | cipher >"$ARCHIVE"
signature >signature.txt
