SELECT json_build_object(
    'full_check_name', v.full_check_name, 'coverage_start', dd_time(v.coverage_start),
    'verified_through', dd_time(v.verified_through), 'coverage_status', v.coverage_status,
    'blocking_run_id', v.blocking_run_id, 'verified_at', dd_time(v.verified_at),
    'observed_through', dd_time(v.observed_through), 'blocking_status', v.blocking_status,
    'verifies_rows', v.verifies_rows, 'target_id', v.target_id, 'tap_id', v.tap_id,
    'check_id', v.check_id, 'revision', v.revision,
    'audited_at', dd_time(v.audited_at), 'audit_status', v.audit_status, 'audit_run_id', v.audit_run_id,
    'unresolved', v.unresolved, 'accepted', v.accepted, 'inherited_from', v.inherited_from,
    'replica_note', v.replica_note, 'check', v.full_check_name,
    'age_seconds', CASE WHEN v.verified_at IS NOT NULL
                        THEN floor(extract(epoch FROM dd_clock($1) - v.verified_through))::bigint END,
    'audit_age_seconds', floor(extract(epoch FROM dd_clock($1) - v.audited_at))::bigint)
FROM dd_selected($1) JOIN dd_current_coverage v USING (check_id)
ORDER BY v.full_check_name
