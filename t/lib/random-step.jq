# Turns an audit's job into the step that $choices holds for its check; see t/ddplan/coverage.bats.
# A slot that has failed gets a remediation or an acceptance, and any other a manual attempt.
$choices[.source_table | tonumber] as $choice | .check_id as $id |
("2020-01-01T10:00:00Z" | fromdate + 3600 * $choice.hour) as $slot |
($choice.audit == 0 or .frequency == null) as $audit |
$latest["\($id) \(if $audit then "audit" else $slot | todate end)"] as $before |
.wanted = $choice.status |
if $audit then
    .scheduled_for = ([$before.slot, ($slot | todate)] | max) | .planned_at = .scheduled_for
else
    del(.audit) | .scheduled_for = ($slot | todate) |
    .window_start = ($slot - .window_start_seconds | todate) | .window_end = ($slot - .window_end_seconds | todate) |
    if $before.window_start == "-infinity" or (.initial_full_scan and all($latest[]; .check_id != $id or .audit))
    then .window_start = null else . end
end |
.attempt = (if $before.slot == .scheduled_for then $before.attempt + 1 else 1 end) |
.remediation_reference = "R" |
if ($before.status // "PASS") == "PASS" then .
elif $before.status == "FAIL" and $choice.accept == 1 then .kind = "acceptance" | .run_id = $before.run_id
else .trigger = "REMEDIATION" | .rerun_of_run_id = $before.run_id end
