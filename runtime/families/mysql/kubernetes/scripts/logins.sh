# Brings the accounts in line with the files in $LOGINS, and then tries each password.

granted() {
  [[ $(sql "$HOST" <"$LOGINS/granted.sql") == 1 ]] || fail "The logins lack their grants."
}

end_sessions() {
  local kills
  kills=$(sql "$1" <"$LOGINS/sessions.sql") || return
  [[ $kills ]] || return 0
  # One may have ended by itself. The next round tells.
  sql "$1" --force <<<"$kills" || true
  fail "$1 still has sessions that must end."
}

patiently sql "$HOST" --execute='DO 1'
sql "$HOST" <"$LOGINS/accounts.sql"
patiently granted
sql "$HOST" <"$LOGINS/locks.sql"

patiently end_sessions "$HOST"
for member in $MEMBERS; do
  # One that is down has no sessions.
  if sql "$member" --execute='DO 1'; then
    patiently end_sessions "$member"
  fi
done
sql "$HOST" <"$LOGINS/writers.sql"

shopt -s nullglob
for file in "$LOGINS"/*.password; do
  LOGIN=$(basename "$file" .password) MYSQL_PWD=$(<"$file") patiently sql "$HOST" --execute='DO 1'
done
