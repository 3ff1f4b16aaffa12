# Audits that passed, failed and were accepted, with their fingerprints; an accepted window; FAILs
# that awaited confirmation; and a revision that inherits the FAIL of the one before it.
# shellcheck disable=SC2154 # ../freeze and its libraries set $tree and $base
REFUNDS_TIMEOUT=1min ddconf | ddrecord import
run_at 01
sql pg dwh "UPDATE countries SET name = 'wrong' WHERE id = 2"
run_at 03
ddrun --check countries --blocking --accept --remediation-ref TICKET-1
sql pg dwh "UPDATE countries SET name = 'country 2' WHERE id = 2; DELETE FROM refunds WHERE id = 11"
run_at 04
sql pg dwh "INSERT INTO refunds VALUES (11, 13.75, 'paid', '2020-01-01 03:30')"
ddplan --check orders --blocking --accept --remediation-ref TICKET-2 | grep -v '"audit"' | ddrecord
ddconf | ddrecord import
ddplan --all --now "$(at 05)" | grep -v '"audit":true.*"SCHEDULED"\|"SCHEDULED".*"audit":true' | ddrun || (($? == 1))

# An alert that Slack has had, and that still waits for the webhook.
mock_start && mock_use && weather down
ddplan --blocking --check refunds | jq -c 'del(.inspect)' |
    ALERT_URL=$base DD_ALERT_SPOOL=$tree/spool ddalert -C alerting || (($? == 2))
mock_stop
rm -rf spool && mv "$tree"/spool/* spool
