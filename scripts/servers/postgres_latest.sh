# What a test needs to start servers of its own from the newest PostgreSQL: the programs, a data folder
# to copy, and certificates of every kind. See crates/cubbydb/tests/servers/cluster.rs.

fetch postgres 'postgresql>=17' || lacks "The newest PostgreSQL could not be fetched" "Install $GET_CONDA"
need openssl openssl
cd "$DIR"
mkdir clusters certificates
# The servers' user may have no way into the tools' folder.
cp -a "$TOOLS/postgres" programs

cd certificates
# OpenSSL makes a certificate without extensions in version 1; from 3.2 it has to be told to.
version_1=$(openssl req -help 2>&1 | grep -o -e -x509v1 || true)
ec=(-newkey ec -pkeyopt ec_paramgen_curve:prime256v1)
# certificate NAME ISSUER COMMON_NAME OPTION...: the file holds the chain, up to but without its root.
certificate() {
  local name=$1 issuer=$2 subject=$3 signer=()
  shift 3
  [[ $issuer == self ]] || signer=(-CA "$issuer.pem" -CAkey "$issuer.key")
  openssl req -x509 -config /dev/null -nodes -days 2 -subj "/CN=$subject" "${signer[@]}" \
    -keyout "$name.key" -out "$name.pem" "$@"
  [[ $issuer =~ ^(self|ca|twin-ca)$ ]] || cat "$issuer.pem" >>"$name.pem"
}
ca=("${ec[@]}" -addext basicConstraints=critical,CA:TRUE)
certificate ca self "Test CA" "${ca[@]}"
certificate twin-ca self "Test CA" "${ca[@]}"
certificate intermediate ca "Test intermediate" "${ca[@]}"
certificate restricted ca "Test restricted" "${ca[@]}" -addext "nameConstraints=permitted;DNS:example.test"
certificate modern ca server "${ec[@]}" -addext subjectAltName=DNS:localhost
certificate self-signed self localhost "${ca[@]}"
certificate common-name ca localhost "${ec[@]}" -addext basicConstraints=CA:FALSE
certificate other-name ca localhost "${ec[@]}" -addext subjectAltName=DNS:example.test
certificate for-clients ca localhost "${ec[@]}" -addext extendedKeyUsage=clientAuth
certificate v1-self-signed self localhost -newkey rsa:2048 $version_1
for issuer in ca twin-ca intermediate restricted common-name; do
  certificate "v1-by-$issuer" "$issuer" localhost "${ec[@]}" $version_1
done
certificate client ca cubby "${ec[@]}" $version_1
openssl x509 -in v1-by-ca.pem -noout -text | grep 'Version: 1'
openssl req -new "${ec[@]}" -nodes -subj /CN=localhost -keyout expired.key |
  openssl x509 -req -CA ca.pem -CAkey ca.key -set_serial 1 -days 0 -out expired.pem
chmod 600 ./*.key
# libpq takes only a key of its own user.
mkdir ../client
cp client.pem client.key ../client
cd ..

# PostgreSQL refuses to run as root.
run=
if ((EUID == 0)); then
  chown -R nobody clusters certificates
  run="$(PATH=$PATH:/usr/sbin command -v runuser) -u nobody --"
fi
printf '#!/bin/sh\ncd "%s/clusters" && PATH="%s/programs/bin:$PATH" exec %s "$@"\n' "$DIR" "$DIR" "$run" >run
chmod +x run
on_exit "$DIR/run" sh -c 'for cluster in */; do pg_ctl stop --pgdata "$cluster" --mode immediate; done'

./run initdb --pgdata template --username admin --auth-local trust --auth-host scram-sha-256 \
  --encoding UTF8 --locale C --no-sync --wal-segsize 1 --set fsync=off --set shared_buffers=16MB
./run postgres --single -D template postgres <<SQL
CREATE ROLE cubby LOGIN PASSWORD 'test-password'
CREATE DATABASE cubby OWNER cubby
SQL
publish CUBBYDB_TEST_POSTGRES_LATEST "$DIR"
