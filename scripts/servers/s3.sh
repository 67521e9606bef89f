# MinIO, with one bucket.
need minio minio-server
need curl
port=$(free_port)
mkdir -p "$DIR/data/cubbydb" # At its first start, MinIO takes a folder for a bucket.
export HOME=$DIR MINIO_ROOT_USER=cubbydb MINIO_ROOT_PASSWORD=test-$RANDOM$RANDOM-key
export MINIO_UPDATE=off MINIO_BROWSER=off MINIO_CALLHOME_ENABLE=off
background minio server --quiet --address "127.0.0.1:$port" "$DIR/data"
wait_for curl --silent --fail "http://127.0.0.1:$port/minio/health/cluster"
publish CUBBYDB_TEST_S3 "http://127.0.0.1:$port"
publish CUBBYDB_TEST_S3_SECRET "$MINIO_ROOT_PASSWORD"
