-- All that the application role may do, as a script for the role named in $1. It reaches
-- dd_fingerprints only through the two functions.
SELECT to_json(format($$
    GRANT USAGE ON SCHEMA public TO %1$I;
    GRANT SELECT ON ddtools_migrations, dd_checks, dd_runs, dd_preflights, dd_results,
        dd_effective_attempts, dd_acceptances, dd_coverage_state, dd_coverage_events,
        dd_current_coverage, dd_inherited_failures, dd_remediation_history TO %1$I;
    GRANT EXECUTE ON FUNCTION dd_time, dd_import, dd_claim, dd_sign_of_life, dd_finish, dd_accept,
        dd_recall_fingerprints, dd_store_fingerprints, dd_selected, dd_unresolved, dd_clock,
        dd_revision_fields, dd_attempt_fields, dd_outcome_fields TO %1$I;
$$, $1::jsonb->>'role'))
