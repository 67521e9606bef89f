# Programs that were written against the release still compile. docs/upgrading.md describes each part.
source scripts/tools.sh
need node nodejs
need_cargo clippy clippy

# The workspace's build has every feature, so it cannot show that one leans on another.
for feature in "" archive conformance encryption operator postgres d1 s3; do
  echo "cubbydb with the features [$feature]"
  cargo clippy --locked --quiet --package cubbydb --features "$feature" -- -D warnings
done

node --test scripts/api/facts.test.mjs
node scripts/api/main.mjs

# Compiling against the release too shows that these are programs which its users could have written.
tsc=$PWD/node_modules/.bin/tsc
"$tsc" --project js/test/released
source=$(scripts/build-commit source)
released=$(mktemp -d)
trap 'rm -rf "$released"' EXIT
cp -R "$source/package.json" js/test/released "$released"
"$tsc" --project "$source/js" --typeRoots node_modules/@types --outDir "$released/js/dist"
"$tsc" --project "$released/released"
echo "the released TypeScript compiles"
