# Turns the jobs of one audit of every check into the step that $choices holds for each check; see
# t/ddplan/coverage.bats. What has failed gets a remediation or an acceptance, and the rest a manual
# attempt. An audit's step is one of its parts, which it may cut at a multiple of 10.
group_by(.check_id)[] | $choices[.[0].source_table | tonumber] as $choice | .[$choice.part % length] |
.check_id as $id | ("2020-01-01T10:00:00Z" | fromdate + 3600 * $choice.hour) as $slot |
($choice.audit < 2 or .frequency == null) as $audit |
$latest["\($id) \(if $audit then .part_id // 0 else $slot | todate end)"] as $before |
.wanted = $choice.status | .started_at = $now |
if $audit then
    ($choice.hour * 10) as $cut |
    if $choice.status == "ERROR" then .
    elif $choice.status == "PASS" and $choice.hour == 0 then del(.part)
    elif $cut > (.part.from // 0 | tonumber) and $cut + 10 < (.part.to // 90 | tonumber)
    then .part += {axis: "id", to: "\($cut)", ahead: ["\($cut + 10)"]}
    else . end
else
    del(.audit, .part, .part_id, .asked_at) | .scheduled_for = ($slot | todate) | .attempt = ($before.attempt // 0) + 1 |
    .window_start = ($slot - .window_start_seconds | todate) | .window_end = ($slot - .window_end_seconds | todate) |
    if $before.window_start == "-infinity" or (.initial_full_scan and all($latest[]; .check_id != $id or .audit))
    then .window_start = null else . end
end |
if $choice.status == "PENDING" and $choice.accept == 1 then .proven_as_of = $before.last_pending else . end |
.remediation_reference = "R" |
if $before.failing_since == null then .
elif $before.status == "FAIL" and $choice.accept == 1 and $choice.status != "PENDING"
then .kind = "acceptance" | .run_id = $before.run_id
else .trigger = "REMEDIATION" | .rerun_of_run_id = $before.run_id end
