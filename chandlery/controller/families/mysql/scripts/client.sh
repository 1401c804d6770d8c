# Defines the helpers that are prepended to the other scripts.
set -euo pipefail
shopt -s inherit_errexit
export LC_ALL=C

# run_client PROGRAM HOST [ARGUMENT...]: connects as $LOGIN with the password in $MYSQL_PWD.
run_client() {
  "$1" --no-defaults --protocol=TCP --host="$2" --port="$PORT" --user="$LOGIN" "$TLS_VERIFY_FLAG" \
    --ssl-ca="$CA_DIR/ca.crt" --default-character-set=utf8mb4 --max-allowed-packet=1G "${@:3}"
}

# sql HOST [ARGUMENT...]: runs SQL, overriding the tenant's session defaults. Binary mode turns off
# the client's own commands, such as `system`.
sql() {
  run_client "$CLIENT" "$1" --batch --raw --skip-column-names --binary-mode --connect-timeout=10 \
    --init-command="SET sql_mode = 'NO_ENGINE_SUBSTITUTION', wait_timeout = 86400" "${@:2}"
}

fail() {
  echo "$1" >&2
  exit 1
}

# retry COMMAND...: retries until the timeout, since a Job may start long before the members.
retry() {
  local deadline=$((SECONDS + TIMEOUT_SECONDS)) output
  until output=$("$@" 2>&1); do
    ((SECONDS < deadline)) || fail "$output"
    sleep 1
  done
}
