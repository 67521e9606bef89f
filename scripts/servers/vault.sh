# Vault in its development mode, which mounts a KV version 2 engine at secret/.
need vault vault
need curl
port=$(free_port)
token=test-$RANDOM$RANDOM
export HOME=$DIR CHECKPOINT_DISABLE=1
background vault server -dev -dev-no-store-token -dev-root-token-id="$token" \
  -dev-listen-address="127.0.0.1:$port"
wait_for curl --silent --fail --header "X-Vault-Token: $token" "http://127.0.0.1:$port/v1/secret/config"
publish CUBBYDB_TEST_VAULT "http://127.0.0.1:$port"
publish CUBBYDB_TEST_VAULT_TOKEN "$token"

# A second one with TLS, under a CA that it makes for itself.
port=$(free_port)
background vault server -dev-tls -dev-tls-cert-dir="$DIR" -dev-no-store-token -dev-root-token-id="$token" \
  -dev-listen-address="127.0.0.1:$port"
wait_for curl --silent --fail --cacert "$DIR/vault-ca.pem" --header "X-Vault-Token: $token" \
  "https://127.0.0.1:$port/v1/secret/config"
publish CUBBYDB_TEST_VAULT_TLS "https://127.0.0.1:$port"
publish CUBBYDB_TEST_VAULT_CA "$DIR/vault-ca.pem"
