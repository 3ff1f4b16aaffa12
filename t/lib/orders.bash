# A table of orders and a copy, for suites that drive ddprobe by hand.

# orders SERVER DATABASE TABLE ROWS: one order a second from 2026-01-01, analyzed.
orders() {
    if [[ $(server_engine "$1") == postgres ]]; then
        sql "$1" "$2" "
            CREATE TABLE $3 (id bigint PRIMARY KEY, customer text, amount numeric(10,2), ts timestamp);
            INSERT INTO $3 SELECT i, 'c' || i % 97, i % 1000 / 4.0,
                timestamp '2026-01-01' + i * interval '1s' FROM generate_series(1, $4) i;
            ANALYZE $3"
    else
        sql "$1" "$2" "
            CREATE TABLE $3 (id bigint PRIMARY KEY, customer text, amount decimal(10,2), ts datetime);
            INSERT INTO $3 SELECT seq, CONCAT('c', seq % 97), seq % 1000 / 4,
                timestamp '2026-01-01 00:00:00' + INTERVAL seq SECOND FROM seq_1_to_$4;
            ANALYZE TABLE $3" >/dev/null
    fi
}

# probe OPTION...: compares the table t of $SOURCE with the table u of $TARGET.
probe() { ddprobe --source "$SOURCE" --target "$TARGET" --table t --target-table u "$@"; }

# The same two tables as a definition record; the argument is a jq filter.
definition() {
    jq -nc --arg source "$SOURCE" --arg target "${TARGET:-$SOURCE}" '{v: 1, kind: "definition",
        check: "dwh/shop/public/t", source_connection: $source, target_connection: $target,
        source_table: "t", target_table: "u", checks: ["row_count", "row_checksum"],
        key_columns: ["id"], timestamp_column: "ts", compare_columns: "*"} | '"${1:-.}"
}

# The row records in $output as sorted "DIFF KEY" lines, joined by commas.
differences() { field row '"\(.diff) \(.key | join("/"))"' | sort | paste -sd,; }
