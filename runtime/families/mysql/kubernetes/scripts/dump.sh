# Writes $DATABASE to $WORK, as of one moment. The dump program gives only the definitions, since
# it would round each FLOAT to six digits.

cd "$WORK"
pipes=$(mktemp -d)
mkfifo "$pipes/in" "$pipes/out"
sql "$HOST" --quick --unbuffered --database="$DATABASE" <"$pipes/in" >"$pipes/out" &
session=$!
exec 3>"$pipes/in" 4<"$pipes/out"
rm -r "$pipes"

# ask STATEMENTS, in the one session that holds the snapshot.
ask() {
  local line
  # From the background, or a long question and its long answer would wait for each other.
  printf '%s\nSELECT 0;\n' "$1" >&3 &
  while IFS= read -r line <&4; do
    [[ $line != 0 ]] || return 0
    printf '%s\n' "$line"
  done
  return 1
}

# prepared EXPRESSION: another, for what runs its value. In hexadecimal, no name upsets the client.
prepared() {
  echo "CONCAT('SET @s = CONVERT(0x', HEX($1), ' USING utf8mb4); PREPARE s FROM @s; EXECUTE s;')"
}

definitions() {
  # shellcheck disable=SC2086
  call "$DUMPER" "$HOST" $DUMP_OPTIONS --no-data --skip-lock-tables --no-tablespaces "$@" "$DATABASE"
}

session_settings="SET time_zone = '+00:00', sql_mode = 'NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES'"
ask "$session_settings, net_write_timeout = 3600, group_concat_max_len = 16777216;
  SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ;
  START TRANSACTION WITH CONSISTENT SNAPSHOT;"
# A table that has been read cannot be altered until the session ends.
holds=$(ask "SELECT $(prepared "CONCAT('SELECT 1 FROM ', quoted, ' LIMIT 0')")
  FROM ($TABLES) AS each_table;")
ask "$holds"
ask "SELECT DATABASE(), @@collation_database;" >database.txt
definitions --skip-triggers --routines >schema.sql
definitions --no-create-info --triggers --events >triggers.sql

# For each table: the start of its INSERT, on lines that begin with H, and then a line for each row.
reads=$(ask "SELECT CONCAT(
    'SELECT ''T''; SELECT CONCAT(''H'', REPLACE(CONVERT(0x',
    HEX(CONCAT('INSERT INTO ', quoted, ' (', names, ') VALUES ')),
    ' USING utf8mb4), ''\\\\n'', ''\\\\nH'')); ',
    $(prepared "CONCAT('SELECT CONCAT(''('', ', literals, ', '')'') FROM ', quoted)")
  ) FROM ($TABLES) AS each_table;")
printf '%s\n' "$reads" >&3 &
exec 3>&-
{
  echo "$session_settings, foreign_key_checks = 0, autocommit = 1;"
  awk '
    function finish() { if (size) print ";"; size = 0 }
    /^T$/ { finish(); opening = ""; next }
    /^H/ { opening = opening (opening == "" ? "" : "\n") substr($0, 2); next }
    !/^\(/ { print "A row is too large to be backed up." > "/dev/stderr"; exit 1 }
    {
      printf "%s", (size ? "," : opening)
      print
      size += length($0)
      if (size > 1048576) finish()
    }
    END { finish() }' <&4
} | gzip --fast >rows.sql.gz
wait "$session"
sha256sum database.txt schema.sql rows.sql.gz triggers.sql >checksums.txt
