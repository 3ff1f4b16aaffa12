# For suites that send alerts: a project whose handlers all point at alert_mock.py.
# shellcheck disable=SC2034 # the suites use these variables
# shellcheck source=t/lib/conf.bash
source "$(dirname "${BASH_SOURCE[0]}")/conf.bash"

mock_start() {
    python3 "$DD_ROOT/t/lib/alert_mock.py" "$BATS_FILE_TMPDIR/port" "$BATS_FILE_TMPDIR" 3>&- &
    echo $! >"$BATS_FILE_TMPDIR/pid"
    wait_until 60 test -s "$BATS_FILE_TMPDIR/port"
    export no_proxy=127.0.0.1
}

mock_stop() { kill "$(<"$BATS_FILE_TMPDIR/pid")"; }

# Gives this test its own URLs under $base, and its own $log of requests.
mock_use() {
    read -r port deaf_port <"$BATS_FILE_TMPDIR/port"
    base=http://127.0.0.1:$port/$BATS_TEST_NUMBER
    log=$BATS_FILE_TMPDIR/$BATS_TEST_NUMBER
    : >"$log"
}

# handlers SLACK_FAULT VICTOROPS_FAULT WEBHOOK_FAULT
handlers() {
    cat >p/config.yml <<YAML
alert_handlers:
  slack: {token: xoxb-canary, channel: "#data", api_url: "$base/slack/$1/"}
  victorops: {base_url: "$base/victorops/$2/canary-key", routing_key: team}
  webhook: {url: "$base/webhook/$3/canary-hook"}
YAML
}

# The sample project with three handlers that work, and a $failure to send.
alerting_project() {
    new_project && mock_use
    handlers well well well
    failure=$(head -n 1 "$DD_ROOT/t/samples/results.ndjson")
}

result() { jq -c "$1" <<<"$failure"; }
# sent SERVICE FILTER
sent() { jq -rc --arg service "$1" "select(.service == \$service) | $2" "$log"; }
# The requests to Slack, VictorOps and the webhook.
counts() { jq -rs '[("slack", "victorops", "webhook") as $s | map(select(.service == $s)) | length] | join(" ")' "$log"; }

# weather FAULT: how every handler whose URL says "changing" behaves from now on.
weather() { echo "$1" >"$log.new" && mv "$log.new" "$log.fault"; }
# arrived SERVICE FILTER: as sent, for the requests that were accepted.
arrived() { sent "$1" "select(.taken) | $2"; }
waiting() { find "$DD_ALERT_SPOOL" -name '*.ndjson' | wc -l; }
