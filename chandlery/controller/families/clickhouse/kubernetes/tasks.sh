# What the family's Jobs do: `tasks.sh join|logins|backup|restore|drill`. jobs.py has the variables.
# A replica is written as Keeper has it: shard|node.
set -euo pipefail
shopt -s inherit_errexit

: "${PATIENCE_SECONDS:=1200}"
read -ra replicas <<<"$NODES"

printf %s "$AUTHORITY" >ca.crt
cat >client.xml <<END
<config><openSSL><client>
  <caConfig>$PWD/ca.crt</caConfig>
  <verificationMode>strict</verificationMode>
  <invalidCertificateHandler><name>RejectCertificateHandler</name></invalidCertificateHandler>
</client></openSSL></config>
END

# The last line of the log is what the tenant is told.
fail() {
  echo "$1" >&2
  exit 1
}

# ask REPLICA STATEMENTS [SECONDS]. The client repeats a failed statement, with any key in it.
ask() {
  clickhouse-client --config-file client.xml --secure --host "${1#*|}$DOMAIN" --format TSVRaw \
    --receive_timeout "${3:-600}" <<<"$2" 2>errors && return
  local cause
  cause=$(grep -m1 'Code: ' errors || echo 'It does not answer.')
  cause=${cause##*Exception: }
  echo "${1#*|}: ${cause//"${SECRET_KEY:-$CLICKHOUSE_PASSWORD}"/[hidden]}" >&2
  return 1
}

patiently() {
  local until=$((SECONDS + PATIENCE_SECONDS))
  until "$@" 2>complaint; do
    ((SECONDS < until)) || fail "$(tail -n1 complaint)"
    sleep 2
  done
}

literal() {
  local text=${1//\\/\\\\}
  printf "'%s'" "${text//\'/\\\'}"
}

answers() { ask "$1" 'SELECT 1' >/dev/null; }
databases_on() { ask "$1" "SELECT count() FROM system.databases WHERE name = '$DATABASE'"; }

# The first replica of that shard that answers and has the database.
holder_of() {
  local each
  for each in "${replicas[@]}"; do
    if [[ $each == "$1|"* && $(databases_on "$each" 2>/dev/null) == 1 ]]; then
      echo "$each"
      return
    fi
  done
  echo "No replica of shard $1 has the database." >&2
  return 1
}

# on_each_table REPLICA BEFORE AFTER [SECONDS]. In hexadecimal, no name can end its quotes.
on_each_table() {
  local statements
  statements=$(ask "$1" "
    SELECT '$2 \`$DATABASE\`.\`' || replaceRegexpAll(hex(name), '..', '\\\\\\\\x\\\\0') || '\` $3;'
    FROM system.tables WHERE database = '$DATABASE' AND engine LIKE 'Replicated%'")
  [[ -z $statements ]] || ask "$1" "$statements" "${4:-}"
}

catch_up() {
  ask "$1" "SYSTEM SYNC DATABASE REPLICA \`$DATABASE\`"
  on_each_table "$1" 'SYSTEM SYNC REPLICA' LIGHTWEIGHT "${2:-}"
}

# Until then, every change of schema would wait for it. ClickHouse refuses while it still runs.
forget() {
  local holder
  holder=$(holder_of "${1%|*}") &&
    ask "$holder" "SYSTEM DROP REPLICA '${1#*|}' FROM DATABASE \`$DATABASE\`" &&
    ask "$holder" "SYSTEM DROP DATABASE REPLICA '$1' FROM DATABASE \`$DATABASE\`"
}

admit() {
  local count
  count=$(databases_on "$1") || return
  ((count == 0)) || return 0
  ask "$1" "CREATE DATABASE \`$DATABASE\`
    ENGINE = Replicated('/clickhouse/databases/$DATABASE', '{shard}', '{replica}')" && return
  if grep -q REPLICA_ALREADY_EXISTS errors; then
    # Keeper remembers it with another volume. It must never start over with empty tables.
    holder_of "${1%|*}" >/dev/null && forget "$1" ||
      echo "${1#*|} has lost its volume, and no other replica of its shard can refill it." >&2
  fi
  return 1
}

# One by one, since the operator starts a replica only when the one before it is ready.
admit_all() {
  local each
  for each in "${replicas[@]}"; do patiently admit "$each"; done
}

join() {
  local each known
  admit_all
  known=$(ask "${replicas[0]}" "SELECT database_shard_name || '|' || database_replica_name
    FROM system.clusters WHERE cluster = '$DATABASE' AND database_replica_name != ''")
  for each in $known; do
    [[ " $NODES " == *" $each "* ]] || patiently forget "$each"
  done
  for each in "${replicas[@]}"; do catch_up "$each" 21600; done
}

on_any() {
  local each
  for each in "${replicas[@]}"; do ask "$each" "$1" && return; done
  return 1
}

# The server checks the password before it refuses a login that is at one of its limits.
logs_in() {
  answers "$1" || grep -Eq 'USER_SESSION_LIMIT_EXCEEDED|TOO_MANY_SIMULTANEOUS_QUERIES' errors
}

# A node that is down reads them from Keeper when it starts.
logins() {
  local each username at password
  patiently on_any "$STATEMENTS"
  for each in "${replicas[@]}"; do
    answers "$each" 2>/dev/null || continue
    [[ -z $ENDING_QUERIES ]] || ask "$each" "$ENDING_QUERIES" >/dev/null
    at=0
    for username in $USERNAMES; do
      password=PASSWORD_$((at++))
      CLICKHOUSE_USER=$username CLICKHOUSE_PASSWORD=${!password} patiently logs_in "$each"
    done
  done
}

place_of() {
  echo "S3($(literal "$FOLDER/shard-$1"), $(literal "$KEY_ID"), $(literal "$SECRET_KEY"))"
}

# REPLICA TIME. RESTORE runs no mutation, so rows that were deleted before then would come back.
# One that fails never takes effect in the source either.
has_mutated() {
  local table
  table=$(ask "$1" "SELECT table FROM system.mutations WHERE database = '$DATABASE' AND NOT is_done
    AND latest_fail_reason = '' AND create_time <= toDateTime($2) LIMIT 1") || return
  [[ -n $table ]] || return 0
  echo "A mutation of $table is unfinished. Back up again once it is done." >&2
  return 1
}

backup() {
  local shard holder now
  for ((shard = 0; shard < SHARDS; shard++)); do
    holder=$(patiently holder_of "$shard")
    catch_up "$holder"
    now=$(ask "$holder" 'SELECT toUnixTimestamp(now())')
    patiently has_mutated "$holder" "$now"
    ask "$holder" "BACKUP DATABASE \`$DATABASE\` TO $(place_of "$shard")" 21600
  done
}

drop_database() {
  local each
  for each in "${replicas[@]}"; do
    ask "$each" "DROP DATABASE IF EXISTS \`$DATABASE\` SYNC SETTINGS max_table_size_to_drop = 0"
  done
}

# RESTORE gives the new name to every table but a Distributed one, which holds no rows.
# Its first two arguments are a cluster, which may be named after the database, and a database.
rename_in_distributed_tables() {
  local statements
  [[ $SOURCE_DATABASE != "$DATABASE" ]] || return 0
  statements=$(ask "$1" "
    WITH extract(engine_full, '^Distributed[(][^,]*, [^,]*,') AS head,
      replaceAll(head, '''$SOURCE_DATABASE''', '''$DATABASE''') AS renamed,
      replaceOne(create_table_query, 'ENGINE = ' || head, 'ENGINE = ' || renamed) AS statement
    SELECT replaceOne(statement, 'CREATE', 'CREATE OR REPLACE') || ';' FROM system.tables
    WHERE database = '$DATABASE' AND engine = 'Distributed' AND renamed != head")
  [[ -z $statements ]] || ask "$1" "$statements"
}

# With fewer shards than the backup has, some take the rows of several.
restore() {
  local shard holder each tables
  admit_all
  tables=$(ask "${replicas[0]}" "SELECT count() FROM system.tables WHERE database = '$DATABASE'")
  if ((tables > 0)); then # Left by an earlier try.
    drop_database
    admit_all
  fi
  for ((shard = 0; shard < SOURCE_SHARDS; shard++)); do
    holder=$(holder_of $((shard % SHARDS)))
    catch_up "$holder" 21600
    ask "$holder" "RESTORE DATABASE \`$SOURCE_DATABASE\` AS \`$DATABASE\` FROM $(place_of "$shard")
      SETTINGS allow_different_database_def = 1, allow_non_empty_tables = 1" 43200
  done
  rename_in_distributed_tables "$holder"
  for each in "${replicas[@]}"; do catch_up "$each" 21600; done
}

drill() {
  local verdicts
  # Only this takes its tables out of object storage again.
  trap 'drop_database 2>/dev/null' EXIT
  restore
  verdicts=$(on_each_table "${replicas[0]}" 'CHECK TABLE' \
    'SETTINGS check_query_single_value_result = 1' 21600)
  [[ $verdicts != *0* ]] || fail 'A restored table does not match its checksums.'
}

"$1"
