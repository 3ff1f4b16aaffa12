# Comparisons of a real replica under constant writes. The servers are named source and replica.
#
# Two tables are replicated, one keyed and one keyless. Their rows lie in lanes, and each comparison
# takes lane 0, where most writes go, together with one other:
#
#   0  nothing more     1  a row is missing     2  a row is extra     3  a row is changed
#   4  a hot row is missing     5  a hot row's copy is frozen     6  rows are updated, and healthy
#   7  a hot row's copy moves, but holds the negative of every value
#
# DD_CHURN_RUNS sets the comparisons for each state of the replica, and DD_SEED the writes and options.
# With no option, a fault that shows life is watched for a minute, so only a long run does that.

: "${DD_SEED:=1}" "${DD_CHURN_RUNS:=8}"

# churn_tables TIMESTAMP-TYPE
churn_tables() {
    echo "CREATE TABLE keyed (id int PRIMARY KEY, lane int, v int, ts $1); CREATE INDEX keyed_ts ON keyed (ts);
          CREATE TABLE keyless (id int, lane int, v int, ts $1);"
}

churn_rows() {
    awk 'BEGIN {
        printf "INSERT INTO keyed VALUES (0, 0, 0, NULL)"
        for (id = 1; id <= 3000; id++)
            printf ", (%d, %d, 0, \0472025-01-01 %02d:%02d:00\047)", id, id < 8 ? id : 0, id / 200, id % 60
        print "; INSERT INTO keyless SELECT * FROM keyed WHERE id < 1500;"
    }'
}

churn_damage() {
    local table
    for table in keyed keyless; do
        echo "DELETE FROM $table WHERE lane IN (1, 4); INSERT INTO $table VALUES (-2, 2, 0, '2025-01-01');
              UPDATE $table SET v = -1 WHERE lane = 3;"
    done
}

# churn_write NOW SLEEP: writes until the source stops. Keyless rows of lane 0 are only ever inserted.
churn_write() {
    awk -v seed="$DD_SEED" -v now="$1" -v sleep="$2" 'BEGIN {
        srand(seed)
        for (id = 10000; ; id++) {
            set = "SET v = v + 1, ts = " now " WHERE "
            print "INSERT INTO keyed VALUES (" id ", 0, 0, " now ");"
            print "UPDATE keyed " set "id IN (4, 5, 6, 7, " 8 + int(rand() * 5) ", " 100 + int(rand() * 900) ");"
            print "DELETE FROM keyed WHERE id = " (rand() < 0.05 ? 1000 + int(rand() * 2000) : id - int(rand() * 50)) ";"
            print "UPDATE keyless " set "lane > 3;"
            if (rand() < 0.1)
                print "INSERT INTO keyless VALUES (" id ", 0, 0, " now ");"
            print "SELECT " sleep "(0.04);"
        }
    }' 3>&- | sql source shop >/dev/null 2>&1 3>&- &
}

# churn_plan STATE: a line for each comparison: the exit codes that are right for it, and its options.
churn_plan() {
    awk -v seed="$DD_SEED" -v state="$1" -v runs="$DD_CHURN_RUNS" 'BEGIN {
        srand(seed + length(state))
        for (run = 0; run < runs; run++) {
            lane = run % 8
            keyed = run % 16 < 8 || rand() < 0.4
            healthy = (lane == 0 || lane == 6) && state != "stopped"
            stamped = rand() < 0.5
            options = stamped ? " --timestamp ts" : ""
            shows_life = lane > 3 || state == "stopped"
            if (rand() < 0.3)
                options = options " --settle " (healthy ? "60s" : "3s")
            else if (!healthy && shows_life && (runs < 100 || rand() < 0.8))
                options = options " --recheck 3s"

            if (healthy)
                right = "0"
            else
                right = keyed && lane != 7 ? "1" : "12"
            printf "%s %s %d%s --hash %s\n", right, keyed ? "keyed" : "keyless", lane, options, rand() < 0.5 ? "server" : "client"
        }
    }'
}

churn_compare() {
    local right=$1 table=$2 lane=$3 output status=0
    output=$(ddprobe --source "$SOURCE" --target "$TARGET" --table "$table" --where "lane IN (0, $lane)" "${@:4}" 2>&1) ||
        status=$?
    if [[ $right == *$status* ]]; then echo "right $table $lane $status"; else echo "wrong: $*: $output"; fi
}

# churn_check STATE: runs the comparisons, several at a time, since most of them only wait.
churn_check() {
    local outcomes
    SOURCE=$(url source shop) TARGET=$(url replica shop)
    export SOURCE TARGET
    export -f churn_compare
    outcomes=$(churn_plan "$1" | xargs -L1 -P"${DD_CHURN_JOBS:-4}" bash -c 'churn_compare "$@"' compare)
    [[ -z ${DD_CHURN_LOG:-} ]] || echo "${outcomes//right/$(server_engine source) $1}" >>"$DD_CHURN_LOG"
    assert_equal "$(grep -v ^right <<<"$outcomes")" ''
    assert_equal "$(grep -c ^right <<<"$outcomes")" "$DD_CHURN_RUNS"
}

# Whether the hot rows have been written so many times since the replica last saw them.
churn_is_behind() {
    local query='SELECT v FROM keyed WHERE id = 6'
    (($(sql source shop "$query") >= $(sql replica shop "$query") + $1))
}

churn_has_begun() { (($(sql replica shop 'SELECT v FROM keyed WHERE id = 6') > 5)); }
