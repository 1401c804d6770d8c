# Writes the files of the member $MEMBER, whose volume is mounted at $DATA, to the standard output.
pack --no-defaults --protocol=TCP --host="$MEMBER" --port="$PORT" --user="$LOGIN" \
  "$TLS_VERIFY_FLAG" --ssl-ca="$CA_DIR/ca.crt"
