# Waits for the private server, and loads a logical backup into it under the source's database name.
# The load runs as the owner, since a tenant may have written the backup.

sql_as() {
  "$CLIENT" --no-defaults --socket="$SCRATCH/socket" --user="$1" --default-character-set=utf8mb4 \
    --max-allowed-packet=1G --binary-mode --comments \
    --init-command="SET sql_mode = 'NO_ENGINE_SUBSTITUTION', wait_timeout = 86400" "${@:2}"
}

check_started() {
  sql_as root --execute='DO 1' 2>/dev/null ||
    fail "The backup's server does not start: $(grep -m 1 -F '[ERROR]' "$SCRATCH/server.log")"
}

retry check_started
[[ -e $SCRATCH/logical.txt ]] || exit 0

cd "$WORK"
database=$(<"$SCRATCH/database.txt")
password=$(openssl rand -hex 16)
sql_as root <<<"CREATE DATABASE \`$database\` COLLATE $(<"$SCRATCH/logical.txt");
  CREATE USER $OWNER IDENTIFIED BY '$password';
  GRANT ALL ON \`${database//_/\\_}\`.* TO $OWNER;"
export MYSQL_PWD=$password
sql_as "$OWNER" --database="$database" <schema.sql
gzip --decompress --stdout rows.sql.gz | sql_as "$OWNER" --database="$database"
sql_as "$OWNER" --database="$database" <triggers.sql
