# Brings the accounts in line with the files in $LOGINS, and then tries each password.
# It also finishes a new server: its time zones, and a restored one's events.

check_grants() {
  [[ $(sql "$HOST" <"$LOGINS/granted.sql") == 1 ]] || fail "The logins lack their grants."
}

end_sessions() {
  local kills
  kills=$(sql "$1" <"$LOGINS/sessions.sql") || return
  [[ $kills ]] || return 0
  # A session may have ended by itself. The next attempt checks again.
  sql "$1" --force <<<"$kills" || true
  fail "$1 still has sessions that must end."
}

# The server checks the password before it counts the login's connections.
can_log_in() {
  local output
  output=$(sql "$HOST" --execute='DO 1' 2>&1) || [[ $output == *"ERROR 1226 "* ]] || fail "$output"
}

retry sql "$HOST" --execute='DO 1'
sql "$HOST" <"$LOGINS/accounts.sql"
retry check_grants
sql "$HOST" <"$LOGINS/locks.sql"

retry end_sessions "$HOST"
for member in $MEMBERS; do
  # A member that is down has no sessions.
  if sql "$member" --execute='DO 1'; then
    sql "$member" <"$LOGINS/member.sql"
    retry end_sessions "$member"
  fi
done
sql "$HOST" <"$LOGINS/writers.sql"

shopt -s nullglob
for file in "$LOGINS"/*.password; do
  LOGIN=$(basename "$file" .password) MYSQL_PWD=$(<"$file") retry can_log_in
done

zones=$(sql "$HOST" --execute='SELECT count(*) FROM mysql.time_zone_name')
if ((zones == 0)); then
  # MariaDB's statements change the tables' engine back and forth.
  { echo '/*M! SET enforce_storage_engine = NULL */;' && "$TZINFO_TO_SQL" /usr/share/zoneinfo; } |
    sql "$HOST" --database=mysql
fi

postponed=$(sql "$HOST" --execute='SELECT statement FROM _chandlery.postponed')
if [[ $postponed ]]; then
  for member in $MEMBERS; do
    # Copying the first member can take hours. The restore has a deadline of its own.
    TIMEOUT_SECONDS=86400 retry sql "$member" --execute='SELECT 1 FROM _chandlery.postponed'
  done
  sql "$HOST" <<<"$postponed DELETE FROM _chandlery.postponed;"
fi
