#!/usr/bin/env bats
# The Snowflake suites that need no stand-in, on the account at DD_TEST_SNOWFLAKE_URL. Its role must
# be able to create schemas in the URL's database; they are dropped at the end.

load ../lib/common

@test "the suites pass on a live Snowflake account" {
    [[ ${DD_TEST_SNOWFLAKE_URL:-} ]] || skip "DD_TEST_SNOWFLAKE_URL is not set, so only the stand-in is tested"
    SNOWFLAKE_IS_LIVE=1 bats "$BATS_TEST_DIRNAME"/{sql,pairs}.bats
}
