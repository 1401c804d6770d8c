# Comes before each of the other scripts.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

# call PROGRAM HOST [ARGUMENT...], as $LOGIN with the password in $MYSQL_PWD.
call() {
  "$1" --no-defaults --protocol=TCP --host="$2" --port="$PORT" --user="$LOGIN" "$VERIFYING" \
    --ssl-ca="$AUTHORITY/ca.crt" --default-character-set=utf8mb4 --max-allowed-packet=1G "${@:3}"
}

# sql HOST [ARGUMENT...], whatever the tenant has made the defaults. Binary mode turns off the
# client's own commands, such as `system`.
sql() {
  call "$CLIENT" "$1" --batch --raw --skip-column-names --binary-mode --connect-timeout=10 \
    --init-command="SET sql_mode = 'NO_ENGINE_SUBSTITUTION', wait_timeout = 86400" "${@:2}"
}

fail() {
  echo "$1" >&2
  exit 1
}

# patiently COMMAND...: a job may begin long before the members do.
patiently() {
  local end=$((SECONDS + PATIENCE)) said
  until said=$("$@" 2>&1); do
    ((SECONDS < end)) || fail "$said"
    sleep 1
  done
}
