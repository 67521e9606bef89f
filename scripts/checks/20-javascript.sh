source scripts/tools.sh
source scripts/debug-package.sh

npm run lint
npm run build:sandbox -- --check
[[ -d worker/node_modules ]] || npm ci --prefix worker --no-audit --no-fund
npm run --prefix worker build

need_deno
shopt -s extglob
# The tests of installing make a git repository to install from.
if need git; then npm test; else node --test js/test/!(install).test.mjs; fi
scripts/neighbours || (($? == LACKING))
