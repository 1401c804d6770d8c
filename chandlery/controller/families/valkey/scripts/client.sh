# cli HOST PORT ARGUMENT…: runs valkey-cli. The password is in VALKEYCLI_AUTH.
cli() {
  cli_host=$1 cli_port=$2
  shift 2
  timeout "${TIMEOUT_SECONDS:-3}" valkey-cli --tls --cacert "$TLS/ca.crt" \
    -h "$cli_host" -p "$cli_port" "$@"
}

# port_of HOST[:PORT]: prints the port, or else $PORT.
port_of() {
  case $1 in
    *:*) echo "${1##*:}" ;;
    *) echo "$PORT" ;;
  esac
}

# query HOST[:PORT] COMMAND…: prints the reply or the error.
query() {
  member=$1
  shift
  cli "${member%:*}" "$(port_of "$member")" --user "$ADMIN" "$@" 2>&1 | tr -d '\r'
}

# info_field TEXT NAME: prints one field of an INFO reply.
info_field() {
  printf '%s\n' "$1" | sed -n "s/^$2://p"
}

# info_number TEXT NAME: prints the field if it is a number, or else 0.
info_number() {
  info_field "$1" "$2" | grep -Ex '0|[1-9][0-9]*' || echo 0
}

# sentinel_info HOST: prints what that Sentinel knows of the primary, in the format of INFO.
sentinel_info() {
  cli "$1" "$SENTINEL_PORT" SENTINEL MASTER main 2>/dev/null | paste -d: - -
}
