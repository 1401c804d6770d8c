cd "$WORK"
for file in dump.tar.gz forgejo.db repositories; do
  [ -f "$file" ] && grep -Fqx "$(sha256sum "$file")" SHA256SUMS ||
    fail "The backup is damaged: $file is missing, or does not match its checksum."
done

# An earlier try may have left some.
rm -rf "$DATA/repos" "$DATA/data" "$DATA/db"
unpack "$DATA"
# The dump's SQL is read table by table, and Forgejo's manual advises against loading it.
rm -f "$DATA"/*-db.sql "$DATA/app.ini"
mkdir -p "$DATA/db" "$DATA/repos"
cp forgejo.db "$DATA/db/forgejo.db"
# Those of a push that was under way would refuse every later one.
find "$DATA/repos" -type f -name '*.lock' -exec rm {} +

prepare
sync
