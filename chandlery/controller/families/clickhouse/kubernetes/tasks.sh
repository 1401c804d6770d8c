# Runs one Job's task: `tasks.sh join|logins|backup|restore|drill`. jobs.py sets the variables.
# A replica is named as in Keeper: shard|node.
set -euo pipefail
shopt -s inherit_errexit

: "${TIMEOUT_SECONDS:=1200}"
read -ra replicas <<<"$NODES"

printf %s "$CA_CERTIFICATE" >ca.crt
cat >client.xml <<END
<config><openSSL><client>
  <caConfig>$PWD/ca.crt</caConfig>
  <verificationMode>strict</verificationMode>
  <invalidCertificateHandler><name>RejectCertificateHandler</name></invalidCertificateHandler>
</client></openSSL></config>
END

# The tenant sees the last line of the log.
fail() {
  echo "$1" >&2
  exit 1
}

# query REPLICA STATEMENTS [SECONDS]. The client echoes a failed statement, so secrets are masked.
query() {
  clickhouse-client --config-file client.xml --secure --host "${1#*|}$DOMAIN" --format TSVRaw \
    --receive_timeout "${3:-600}" <<<"$2" 2>errors && return
  local cause
  cause=$(grep -m1 'Code: ' errors || echo 'The server does not answer.')
  cause=${cause##*Exception: }
  echo "${1#*|}: ${cause//"${SECRET_KEY:-$CLICKHOUSE_PASSWORD}"/[hidden]}" >&2
  return 1
}

retry() {
  local deadline=$((SECONDS + TIMEOUT_SECONDS))
  until "$@" 2>last_error; do
    ((SECONDS < deadline)) || fail "$(tail -n1 last_error)"
    sleep 2
  done
}

sql_literal() {
  local text=${1//\\/\\\\}
  printf "'%s'" "${text//\'/\\\'}"
}

is_reachable() { query "$1" 'SELECT 1' >/dev/null; }
count_databases() { query "$1" "SELECT count() FROM system.databases WHERE name = '$DATABASE'"; }

# Prints the first replica of shard $1 that answers and has the database.
find_replica_with_database() {
  local replica
  for replica in "${replicas[@]}"; do
    if [[ $replica == "$1|"* && $(count_databases "$replica" 2>/dev/null) == 1 ]]; then
      echo "$replica"
      return
    fi
  done
  echo "No replica of shard $1 has the database." >&2
  return 1
}

# on_each_table REPLICA BEFORE AFTER [SECONDS]. Names are hex-escaped against SQL injection.
on_each_table() {
  local statements
  statements=$(query "$1" "
    SELECT '$2 \`$DATABASE\`.\`' || replaceRegexpAll(hex(name), '..', '\\\\\\\\x\\\\0') || '\` $3;'
    FROM system.tables WHERE database = '$DATABASE' AND engine LIKE 'Replicated%'")
  [[ -z $statements ]] || query "$1" "$statements" "${4:-}"
}

sync_replica() {
  query "$1" "SYSTEM SYNC DATABASE REPLICA \`$DATABASE\`"
  on_each_table "$1" 'SYSTEM SYNC REPLICA' LIGHTWEIGHT "${2:-}"
}

# Schema changes wait for every registered replica. ClickHouse refuses to drop one that still runs.
drop_replica() {
  local shard_replica
  shard_replica=$(find_replica_with_database "${1%|*}") &&
    query "$shard_replica" "SYSTEM DROP REPLICA '${1#*|}' FROM DATABASE \`$DATABASE\`" &&
    query "$shard_replica" "SYSTEM DROP DATABASE REPLICA '$1' FROM DATABASE \`$DATABASE\`"
}

create_database() {
  local count
  count=$(count_databases "$1") || return
  ((count == 0)) || return 0
  query "$1" "CREATE DATABASE \`$DATABASE\`
    ENGINE = Replicated('/clickhouse/databases/$DATABASE', '{shard}', '{replica}')" && return
  if grep -q REPLICA_ALREADY_EXISTS errors; then
    # Keeper knows this replica from a lost volume. The shard must not start over with empty tables.
    find_replica_with_database "${1%|*}" >/dev/null && drop_replica "$1" ||
      echo "${1#*|} has lost its volume, and no other replica of its shard can refill it." >&2
  fi
  return 1
}

# Goes in order, since the operator starts a replica only when the previous one is ready.
create_database_on_all() {
  local replica
  for replica in "${replicas[@]}"; do retry create_database "$replica"; done
}

join() {
  local replica registered
  create_database_on_all
  registered=$(query "${replicas[0]}" "SELECT database_shard_name || '|' || database_replica_name
    FROM system.clusters WHERE cluster = '$DATABASE' AND database_replica_name != ''")
  for replica in $registered; do
    [[ " $NODES " == *" $replica "* ]] || retry drop_replica "$replica"
  done
  for replica in "${replicas[@]}"; do sync_replica "$replica" 21600; done
}

query_any() {
  local replica
  for replica in "${replicas[@]}"; do query "$replica" "$1" && return; done
  return 1
}

# The server checks the password before it refuses a login that is at one of its limits.
can_log_in() {
  is_reachable "$1" || grep -Eq 'USER_SESSION_LIMIT_EXCEEDED|TOO_MANY_SIMULTANEOUS_QUERIES' errors
}

# A node that is down reads the logins from Keeper when it starts.
logins() {
  local replica username index password
  retry query_any "$STATEMENTS"
  for replica in "${replicas[@]}"; do
    is_reachable "$replica" 2>/dev/null || continue
    [[ -z $KILL_QUERY_SQL ]] || query "$replica" "$KILL_QUERY_SQL" >/dev/null
    index=0
    for username in $USERNAMES; do
      password=PASSWORD_$((index++))
      CLICKHOUSE_USER=$username CLICKHOUSE_PASSWORD=${!password} retry can_log_in "$replica"
    done
  done
}

backup_location() {
  local url=$FOLDER/shard-$1
  echo "S3($(sql_literal "$url"), $(sql_literal "$KEY_ID"), $(sql_literal "$SECRET_KEY"))"
}

# check_mutations_done REPLICA TIME. RESTORE runs no mutations, so rows that an unfinished one
# deletes would come back. A failed mutation is ignored: it takes no effect in the source either.
check_mutations_done() {
  local table
  table=$(query "$1" "SELECT table FROM system.mutations
    WHERE database = '$DATABASE' AND NOT is_done
    AND latest_fail_reason = '' AND create_time <= toDateTime($2) LIMIT 1") || return
  [[ -n $table ]] || return 0
  echo "A mutation of $table is unfinished. Back up again once it is done." >&2
  return 1
}

backup() {
  local shard shard_replica now
  for ((shard = 0; shard < SHARDS; shard++)); do
    shard_replica=$(retry find_replica_with_database "$shard")
    sync_replica "$shard_replica"
    now=$(query "$shard_replica" 'SELECT toUnixTimestamp(now())')
    retry check_mutations_done "$shard_replica" "$now"
    query "$shard_replica" "BACKUP DATABASE \`$DATABASE\` TO $(backup_location "$shard")" 21600
  done
}

drop_database() {
  local replica
  for replica in "${replicas[@]}"; do
    query "$replica" "DROP DATABASE IF EXISTS \`$DATABASE\` SYNC
      SETTINGS max_table_size_to_drop = 0"
  done
}

# RESTORE gives the new name to every table but a Distributed one, which holds no rows.
# Its first two arguments are a cluster, which may be named after the database, and a database.
rename_in_distributed_tables() {
  local statements
  [[ $SOURCE_DATABASE != "$DATABASE" ]] || return 0
  statements=$(query "$1" "
    WITH extract(engine_full, '^Distributed[(][^,]*, [^,]*,') AS head,
      replaceAll(head, '''$SOURCE_DATABASE''', '''$DATABASE''') AS renamed,
      replaceOne(create_table_query, 'ENGINE = ' || head, 'ENGINE = ' || renamed) AS statement
    SELECT replaceOne(statement, 'CREATE', 'CREATE OR REPLACE') || ';' FROM system.tables
    WHERE database = '$DATABASE' AND engine = 'Distributed' AND renamed != head")
  [[ -z $statements ]] || query "$1" "$statements"
}

# With fewer shards than the backup has, some shards take the rows of several.
restore() {
  local shard shard_replica replica tables
  create_database_on_all
  tables=$(query "${replicas[0]}" "SELECT count() FROM system.tables WHERE database = '$DATABASE'")
  if ((tables > 0)); then # Left by an earlier attempt.
    drop_database
    create_database_on_all
  fi
  for ((shard = 0; shard < SOURCE_SHARDS; shard++)); do
    shard_replica=$(find_replica_with_database $((shard % SHARDS)))
    sync_replica "$shard_replica" 21600
    query "$shard_replica" "RESTORE DATABASE \`$SOURCE_DATABASE\` AS \`$DATABASE\`
      FROM $(backup_location "$shard")
      SETTINGS allow_different_database_def = 1, allow_non_empty_tables = 1" 43200
  done
  rename_in_distributed_tables "$shard_replica"
  for replica in "${replicas[@]}"; do sync_replica "$replica" 21600; done
}

drill() {
  local results
  # Only dropping the database removes the drill's tables from object storage.
  trap 'drop_database 2>/dev/null' EXIT
  restore
  results=$(on_each_table "${replicas[0]}" 'CHECK TABLE' \
    'SETTINGS check_query_single_value_result = 1' 21600)
  [[ $results != *0* ]] || fail 'A restored table does not match its checksums.'
}

"$1"
