# The web console, in headless Chromium. Set CHROMIUM to use a browser that is not on the PATH.
source scripts/tools.sh
source scripts/debug-package.sh

# A browser needs its fonts and libraries where the system keeps them, so it cannot be unpacked into .tools.
if [[ -z ${CHROMIUM:-} ]] && ! command -v chromium >/dev/null; then
  if [[ ${CI-} != true ]] || ((EUID)) || ! command -v apt-get >/dev/null; then
    lacks "Chromium is not installed" "Install it, or set CHROMIUM to the path of Chromium or Chrome"
  fi
  apt-get -qq update
  DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends chromium >/dev/null
fi

npx tsc --project crates/cubbydb-console
npm ci --prefix js/test/console --no-audit --no-fund
node --test js/test/console/console.test.mjs
