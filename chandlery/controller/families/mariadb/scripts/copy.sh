# Writes the files of the member $MEMBER, whose volume is mounted at $DATA, to the standard output.
pack --no-defaults --protocol=TCP --host="$MEMBER" --port="$PORT" --user="$LOGIN" "$VERIFYING" \
  --ssl-ca="$AUTHORITY/ca.crt"
