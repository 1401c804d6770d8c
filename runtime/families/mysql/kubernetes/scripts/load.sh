# Loads the backup in $WORK into $DATABASE. As its owner, since a tenant wrote what is in it.

cd "$WORK"
sha256sum --check --quiet checksums.txt || fail "The backup is damaged: its checksums do not match."
read -r before collation <database.txt
[[ $before$collation =~ ^[a-z0-9_]+$ ]] || fail "The backup is damaged: it names no database."

load() {
  sql "$HOST" --comments --database="$DATABASE"
}

# The two places in which the dump itself spells out the database's name.
renamed() {
  sed -E "s/(^ALTER DATABASE |\b(next|last|set)val\()\`$before\`/\1\`$DATABASE\`/g" "$1"
}

create="CREATE DATABASE IF NOT EXISTS \`$DATABASE\`"
patiently sql "$HOST" --execute="$create"
# An earlier try may have left a part of it.
sql "$HOST" --execute="DROP DATABASE \`$DATABASE\`; $create"
load <<<"ALTER DATABASE COLLATE $collation"
renamed schema.sql | load
gzip --decompress --stdout rows.sql.gz | load
renamed triggers.sql | load
