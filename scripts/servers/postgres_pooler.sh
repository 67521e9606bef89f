# PgBouncer in transaction mode, in front of the PostgreSQL server. From 1.24 it keeps prepared
# statements, so nothing fails when a client takes a session for its own.

[[ -n ${CUBBYDB_TEST_POSTGRES-} ]] || lacks "PostgreSQL is not running" "It comes from scripts/servers/postgres.sh"
program=(pgbouncer)
[[ $(pgbouncer --version) =~ PgBouncer\ 1\.(2[4-9]|[3-9][0-9]) ]] || fetch_debian trixie pgbouncer /usr/sbin/pgbouncer
server=${CUBBYDB_TEST_POSTGRES##*:}
port=$(free_port)

echo '"cubby" "test-password"' >"$DIR/users"
cat >"$DIR/pgbouncer.ini" <<CONF
[databases]
cubby = host=127.0.0.1 port=${server%/*}
narrow = host=127.0.0.1 port=${server%/*} dbname=cubby pool_size=1
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_type = scram-sha-256
auth_file = $DIR/users
pool_mode = transaction
default_pool_size = 8
max_client_conn = 1000
server_round_robin = 1
server_login_retry = 1
$( ((EUID)) || echo "user = nobody")
CONF
background "${program[@]}" "$DIR/pgbouncer.ini"
wait_for listening "$port"
publish CUBBYDB_TEST_POOLER "postgres://cubby:test-password@127.0.0.1:$port/cubby"
