# Miniflare's D1, behind the Worker and behind its own REST-shaped endpoint.

need node nodejs
npm ci --prefix worker --no-audit --no-fund
npm run --prefix worker build
port=$(free_port)
background node worker/test/serve.mjs "$port" "$DIR" test-token
wait_for test -f "$DIR/ready"
publish CUBBYDB_TEST_D1 "http://127.0.0.1:$port"
publish CUBBYDB_D1_TOKEN test-token
