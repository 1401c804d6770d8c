#!/bin/sh
# Loads this dump into a ClickHouse that does not have its tables yet. The database keeps its name.
# Arguments go to clickhouse-client, for example: sh load.sh --host HOST --user USER
set -eu

steps=$(dirname "$0")/steps
for statement in "$steps"/*.sql; do
  rows=${statement%.sql}.native
  if [ ! -e "$rows" ]; then
    clickhouse-client --allow_experimental_low_cardinality_type=1 "$@" <"$statement"
  elif [ -s "$rows" ]; then
    clickhouse-client --insert_allow_materialized_columns=1 "$@" \
      --query="$(cat "$statement")" <"$rows"
  fi
done
[ ! -e "$steps/../omitted.txt" ] || cat "$steps/../omitted.txt" >&2
