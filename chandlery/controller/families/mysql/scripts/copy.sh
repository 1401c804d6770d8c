# Clones the primary into $DATA and writes that to the standard output. Only a server can receive a
# clone, so this starts an empty one.

# The routers do not forward the clone protocol.
read -r donor collation < <(sql "$HOST" --execute='SELECT @@report_host, @@collation_server')
installed=$(sql "$donor" --execute="SELECT 1 FROM information_schema.plugins WHERE plugin_name = 'clone'")
[[ $installed ]] || sql "$donor" --execute="INSTALL PLUGIN clone SONAME 'mysql_clone.so'"

options=(
  --no-defaults --user="$(id -u)" --datadir="$SCRATCH/receiver" --tmpdir="$SCRATCH"
  --socket="$SCRATCH/socket" --secure-file-priv=NULL --skip-networking --mysqlx=OFF --skip-log-bin
  --innodb-redo-log-capacity=8M --log-error-verbosity=1
  --character-set-server="${collation%%_*}" --collation-server="$collation"
)
initialise "${options[@]}"
mysqld "${options[@]}" --plugin-load-add=mysql_clone.so --clone-ssl-ca="$CA_DIR/ca.crt" \
  --clone-valid-donor-list="$donor:$PORT" >&2 &
receiver=$!
trap 'kill -KILL "$receiver"' EXIT

receive() {
  MYSQL_PWD='' mysql --no-defaults --socket="$SCRATCH/socket" --user=root "$@"
}
retry receive --execute='DO 1'
receive <<<"CLONE INSTANCE FROM '$LOGIN'@'$donor':$PORT IDENTIFIED BY '$MYSQL_PWD'
  DATA DIRECTORY = '$DATA' REQUIRE SSL"
pack
