# HOST PORT ARGUMENTS…: valkey-cli's arguments. The password is in VALKEYCLI_AUTH.
cli() {
  to=$1 at=$2
  shift 2
  timeout "${PATIENCE:-3}" valkey-cli --tls --cacert "$TLS/ca.crt" -h "$to" -p "$at" "$@"
}

# HOST[:PORT]: its port.
port_of() {
  case $1 in
    *:*) echo "${1##*:}" ;;
    *) echo "$PORT" ;;
  esac
}

# HOST[:PORT] COMMAND…: the answer, or why there is none.
ask() {
  member=$1
  shift
  cli "${member%:*}" "$(port_of "$member")" --user "$ADMIN" "$@" 2>&1 | tr -d '\r'
}

# TEXT NAME: one value of an INFO.
field() {
  printf '%s\n' "$1" | sed -n "s/^$2://p"
}

# Likewise, but only ever digits: 0 for anything else.
count() {
  field "$1" "$2" | grep -Ex '0|[1-9][0-9]*' || echo 0
}

# HOST: what its Sentinel knows of the primary, laid out as an INFO is.
watched_by() {
  cli "$1" "$SENTINEL_PORT" SENTINEL MASTER main 2>/dev/null | paste -d: - -
}
