# Only a test that has failed waits so long, so these are set for a guest that emulates the compiler.
export BATS_TEST_TIMEOUT=300
export WAIT_TIMEOUT_SECONDS=200
