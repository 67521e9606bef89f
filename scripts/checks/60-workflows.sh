source scripts/tools.sh
need actionlint actionlint

actionlint .github/workflows/*.yml
