# PgBouncer in transaction mode, in front of the PostgreSQL server.

need_debian pgbouncer pgbouncer
server=${CUBBYDB_TEST_POSTGRES##*:}
port=$(free_port)

echo '"cubby" "test-password"' >"$DIR/users"
cat >"$DIR/pgbouncer.ini" <<CONF
[databases]
cubby = host=127.0.0.1 port=${server%/*}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = $port
unix_socket_dir =
auth_type = scram-sha-256
auth_file = $DIR/users
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
server_login_retry = 1
$( ((EUID)) || echo "user = nobody")
CONF
background pgbouncer "$DIR/pgbouncer.ini"
wait_for listening "$port"
publish CUBBYDB_TEST_POOLER "postgres://cubby:test-password@127.0.0.1:$port/cubby"
