# No server: the released commit's `cubbydb`, which writes old stores and plays the old process in an upgrade.

need curl # The tests call its server with it.
binary=$(scripts/build-commit binary)
publish CUBBYDB_TEST_RELEASED "$binary"
