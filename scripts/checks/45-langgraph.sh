# The checkpointer and the long-term store, with LangGraph's own validation suite.
source scripts/tools.sh
source scripts/debug-package.sh

npm ci --prefix js/test/langgraph/validation --no-audit --no-fund
npm test --prefix js/test/langgraph/validation
node --test js/test/langgraph/*.test.mjs
