# Fills the first member's volume, $DATA, from the backup in $WORK. For a logical backup, as earlier
# releases made them, it makes an empty server that load_logical.sh then fills.

cd "$WORK"
# An earlier attempt may have left partial data.
find "$DATA" -mindepth 1 -maxdepth 1 ! -name lost+found -exec rm -rf {} +

if [[ -e $ARCHIVE ]]; then
  signed=$(signature)
  [[ $signed == "$(<signature.txt)" ]] ||
    fail "The backup is damaged: its signature does not match."
  read -r database series <about.txt
  [[ $series == "$(series_of "$("$SERVER" --version)")" ]] ||
    fail "The backup holds the files of version $series. Restore it to a plan of that version."
  cipher -d <"$ARCHIVE" | unpack
  cp events.txt "$SCRATCH"
else
  sha256sum --check --quiet checksums.txt ||
    fail "The backup is damaged: its checksums do not match."
  read -r database collation <database.txt
  # These values are not signed, and the owner is about to get every right in that database.
  [[ $database =~ ^[a-z][a-z0-9_]*$ && $collation =~ ^[a-z0-9_]+$ &&
    ! $database =~ ^(mysql|sys|information_schema|performance_schema|mysql_innodb.*)$ ]] ||
    fail "The backup is damaged: it names no database."
  initialise --defaults-file="$CODE/server.cnf" --user="$(id -u)" --datadir="$DATA" --tmpdir="$SCRATCH"
  echo "$collation" >"$SCRATCH/logical.txt"
  : >"$SCRATCH/events.txt"
fi
echo "$database" >"$SCRATCH/database.txt"
adapt
