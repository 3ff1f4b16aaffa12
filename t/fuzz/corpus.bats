#!/usr/bin/env bats
# Replays the fuzzers' seeds, and every input that once made one fail.

load ../lib/common

replay() { "$DD_BUILD/t/fuzz/$1.replay" "$DD_ROOT/t/fuzz/corpus/$1"/*; }

@test "durations" { replay duration; }
@test "times" { replay instant; }
@test "cron schedules" { replay cron; }
@test "URLs" { replay url; }
@test "PostgreSQL's binary COPY" { replay copy; }
@test "vault envelopes" { replay vault; }
@test "templates" { replay template; }
@test "configs" { replay config; }
@test "records" { replay record; }
@test "JSON, arrays, sets and maps" { replay document; }
@test "decimals" { replay decimal; }
@test "texts that spell numbers, times and UUIDs" { replay spelling; }
