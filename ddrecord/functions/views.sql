-- Users build on these, so they are replaced in place, and a new column goes at the end.

-- The unresolved attempts of earlier revisions that still hold a current revision's gate closed. An
-- audit that passes afterwards clears them, if it compared what either of the two revisions does.
CREATE OR REPLACE VIEW dd_inherited_failures AS
SELECT heir.check_id AS heir_id, earlier.check_id, earlier.revision, failed.run_id, failed.audit,
       failed.scheduled_for, failed.last_failed_at
FROM dd_checks heir
JOIN dd_checks earlier ON earlier.full_check_name = heir.full_check_name AND NOT earlier.is_current
CROSS JOIN LATERAL (
    SELECT coalesce(max(audit_passed_at), '-infinity') AS at
    FROM dd_checks JOIN dd_coverage_state USING (check_id) WHERE lineage_id IN (heir.lineage_id, earlier.lineage_id)
) cleared
JOIN dd_effective_attempts failed ON failed.check_id = earlier.check_id AND failed.last_failed_at > cleared.at
WHERE heir.is_current;

-- Of an audit in parts, the worst one speaks for it, and of those that passed the oldest.
CREATE OR REPLACE VIEW dd_current_coverage AS
SELECT c.full_check_name,
       coalesce(s.overlap_start, s.coverage_start) AS coverage_start,
       greatest(s.overlap_start, s.verified_through) AS verified_through,
       CASE WHEN s.coverage_status = 'CONTIGUOUS' AND inherited.run_id IS NOT NULL THEN 'BLOCKED'
            ELSE s.coverage_status END AS coverage_status,
       coalesce(s.blocking_run_id, inherited.run_id) AS blocking_run_id,
       s.verified_at, s.observed_through,
       (SELECT status FROM dd_runs WHERE run_id = coalesce(s.blocking_run_id, inherited.run_id)) AS blocking_status,
       c.verifies_rows, c.target_id, c.tap_id, c.check_id, c.revision,
       audit.as_of AS audited_at, audit.status AS audit_status, audit.run_id AS audit_run_id,
       (SELECT count(*) FROM dd_effective_attempts WHERE check_id = c.check_id AND NOT audit AND failing_since IS NOT NULL)
       + CASE WHEN inherited.run_id IS NULL THEN 0
              ELSE (SELECT count(*) FROM dd_inherited_failures WHERE heir_id = c.check_id AND NOT audit) END AS unresolved,
       (SELECT count(*) FROM dd_checks JOIN dd_acceptances USING (check_id)
        WHERE full_check_name = c.full_check_name) AS accepted,
       inherited.revision AS inherited_from, s.replica_note,
       s.proven_at, parts.total AS parts, parts.due AS parts_due,
       (SELECT min(pending_since) FROM dd_effective_attempts
        WHERE check_id = c.check_id AND pending_since IS NOT NULL) AS pending_since,
       CASE WHEN s.proven_at IS NULL THEN s.moved_at END AS moved_at,
       EXISTS (SELECT FROM dd_unread_checks WHERE full_check_name = c.full_check_name) AS unread
FROM dd_checks c
JOIN dd_coverage_state s USING (check_id)
CROSS JOIN LATERAL (
    SELECT count(*) AS total, count(*) FILTER (WHERE is_due) AS due FROM dd_parts WHERE check_id = c.check_id
) parts
LEFT JOIN LATERAL (
    SELECT run_id, revision FROM dd_inherited_failures WHERE heir_id = c.check_id AND c.revision > 1
    ORDER BY last_failed_at LIMIT 1
) inherited ON true
LEFT JOIN LATERAL (
    SELECT e.run_id, (SELECT as_of FROM dd_runs WHERE run_id = e.run_id), e.status
    FROM dd_effective_attempts e WHERE e.check_id = c.check_id AND e.audit
    ORDER BY e.failing_since IS NULL, array_position('{FAIL,ERROR,PENDING,PASS}', e.status), 2, e.part_id LIMIT 1
) audit ON true
WHERE c.is_current;

CREATE OR REPLACE VIEW dd_remediation_history AS
SELECT c.full_check_name, failed.run_id AS failed_run_id, failed.status AS failed_status,
       failed.window_start, failed.window_end, remedy.status AS remediation_status,
       remedy.remediation_reference, remedy.status = 'PASS' AS recovered,
       remedy.run_id AS remediation_run_id, remedy.attempt AS remediation_attempt,
       remedy.finished_at AS remediation_finished_at, failed.finished_at AS failed_at,
       failed.reason AS failed_reason, failed.scheduled_for, c.check_id, c.revision, failed.audit
FROM dd_runs remedy
JOIN dd_runs failed ON failed.run_id = remedy.rerun_of_run_id
JOIN dd_checks c ON c.check_id = failed.check_id;
