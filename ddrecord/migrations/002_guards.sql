-- History is refused edits by the database itself, whoever asks, its owner included.

CREATE FUNCTION dd_refuse_edit() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    RAISE 'history is immutable: % on % is refused', TG_OP, TG_TABLE_NAME
        USING ERRCODE = 'insufficient_privilege';
END $$;

CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON dd_checks EXECUTE FUNCTION dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON dd_runs EXECUTE FUNCTION dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON dd_effective_attempts
    EXECUTE FUNCTION dd_refuse_edit();
CREATE TRIGGER kept BEFORE DELETE OR TRUNCATE ON dd_coverage_state
    EXECUTE FUNCTION dd_refuse_edit();
CREATE TRIGGER kept BEFORE UPDATE OR DELETE OR TRUNCATE ON dd_preflights
    EXECUTE FUNCTION dd_refuse_edit();
CREATE TRIGGER kept BEFORE UPDATE OR DELETE OR TRUNCATE ON dd_results
    EXECUTE FUNCTION dd_refuse_edit();
CREATE TRIGGER kept BEFORE UPDATE OR DELETE OR TRUNCATE ON dd_coverage_events
    EXECUTE FUNCTION dd_refuse_edit();

-- A revision changes once, when it is retired.
CREATE TRIGGER identity BEFORE UPDATE OF check_id, full_check_name, revision, target_id, tap_id,
    config_hash, definition, verifies_rows, created_at ON dd_checks
    EXECUTE FUNCTION dd_refuse_edit();
CREATE TRIGGER retired BEFORE UPDATE ON dd_checks
    FOR EACH ROW WHEN (OLD.retired_at IS NOT NULL) EXECUTE FUNCTION dd_refuse_edit();

-- A run changes only while it is RUNNING, and never in what it is a run of.
CREATE TRIGGER identity BEFORE UPDATE OF run_id, check_id, scheduled_for, attempt, trigger,
    window_start, window_end, rerun_of_run_id, remediation_reference ON dd_runs
    EXECUTE FUNCTION dd_refuse_edit();
CREATE TRIGGER finished BEFORE UPDATE ON dd_runs
    FOR EACH ROW WHEN (OLD.status <> 'RUNNING') EXECUTE FUNCTION dd_refuse_edit();

CREATE FUNCTION dd_is_finished(run uuid) RETURNS boolean LANGUAGE plpgsql AS $$
BEGIN
    RETURN (SELECT status <> 'RUNNING' FROM public.dd_runs WHERE run_id = run);
END $$;

CREATE TRIGGER finished BEFORE INSERT ON dd_results
    FOR EACH ROW WHEN (dd_is_finished(NEW.run_id)) EXECUTE FUNCTION dd_refuse_edit();
CREATE TRIGGER finished BEFORE INSERT ON dd_preflights
    FOR EACH ROW WHEN (dd_is_finished(NEW.run_id)) EXECUTE FUNCTION dd_refuse_edit();
