-- All that the application role may do, as a script for the role named in $1. It reaches
-- dd_fingerprints only through two functions. Nobody else may call any function but those that
-- triggers and users' own queries need.
SELECT to_json(format($$
    REVOKE ALL ON FUNCTION %2$s FROM PUBLIC;
    GRANT USAGE ON SCHEMA public TO %1$I;
    GRANT SELECT ON ddtools_migrations, dd_checks, dd_runs, dd_preflights, dd_results, dd_parts,
        dd_effective_attempts, dd_acceptances, dd_coverage_state, dd_coverage_events, dd_unread_checks,
        dd_announced_gates, dd_current_coverage, dd_inherited_failures, dd_remediation_history TO %1$I;
    GRANT EXECUTE ON FUNCTION dd_time, dd_import, dd_claim, dd_sign_of_life, dd_finish, dd_accept, dd_list_members,
        dd_announce_gate, dd_recall_fingerprints, dd_store_fingerprints, dd_expect_version, dd_seconds,
        dd_allowance, dd_retry_failed, dd_is_selected, dd_selected, dd_unresolved, dd_clock, dd_audit_periods,
        dd_gates, dd_latest_run_id, dd_part_fields, dd_revision_fields, dd_attempt_fields, dd_outcome_fields,
        dd_slot_fields, dd_failure_is_told TO %1$I;
$$, $1::jsonb->>'role', string_agg(oid::regprocedure::text, ', ')))
FROM pg_proc
WHERE pronamespace = 'public'::regnamespace AND proname ~ '^dd_' AND pg_has_role(proowner, 'USAGE')
  AND proname NOT IN ('dd_time', 'dd_refuse_edit', 'dd_is_finished')
