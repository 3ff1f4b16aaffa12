-- The tables for audits, retries, confirmations and acceptances. Migrations 008 to 013 hold the
-- functions and views that use them.

-- What a revision compares: its definition without the timeouts, the limits and the schedule.
CREATE FUNCTION dd_compared(definition jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN definition - ARRAY['statement_timeout_seconds', 'row_limit', 'limit', 'print_rows',
                          'frequency', 'window_start_seconds', 'window_end_seconds', 'initial_full_scan',
                          'grace_seconds', 'recheck_delay_seconds', 'recheck_rounds'];

-- The revisions of a check that compare the same things form a lineage, named after the first of
-- them. What one of them found out still holds for the others.
ALTER TABLE dd_checks
    ADD lineage_id uuid,
    ADD operating jsonb NOT NULL DEFAULT '{}'; -- the settings that an import changes in place

ALTER TABLE dd_checks DISABLE TRIGGER retired;
UPDATE dd_checks c
SET lineage_id = (SELECT check_id FROM dd_checks
                  WHERE full_check_name = c.full_check_name
                    AND dd_compared(definition) = dd_compared(c.definition)
                  ORDER BY revision LIMIT 1);
ALTER TABLE dd_checks ENABLE TRIGGER retired;

ALTER TABLE dd_checks ALTER lineage_id SET NOT NULL;
CREATE INDEX dd_checks_lineage ON dd_checks (lineage_id);
CREATE TRIGGER lineage BEFORE UPDATE OF lineage_id ON dd_checks EXECUTE FUNCTION dd_refuse_edit();

-- An audit is a run over the whole table. Its window is stored as [-infinity, its slot).
ALTER TABLE dd_runs
    ADD audit boolean NOT NULL DEFAULT false,
    ADD as_of timestamptz, -- the moment that an audit's status speaks of
    ADD unconfirmed boolean NOT NULL DEFAULT false,
    ADD source_newest timestamptz,
    ADD target_newest timestamptz,
    ADD reached_through timestamptz, -- no source_newest up to this can show a stall any more
    ADD details jsonb, -- further fields of the result, such as its notes
    DROP CONSTRAINT dd_runs_attempt,
    ADD CONSTRAINT dd_runs_attempt UNIQUE (check_id, scheduled_for, audit, attempt);

DROP INDEX dd_runs_running;
CREATE UNIQUE INDEX dd_runs_running ON dd_runs (check_id, audit, scheduled_for) WHERE status = 'RUNNING';
CREATE INDEX dd_runs_audits ON dd_runs (check_id, scheduled_for, attempt) WHERE audit;
CREATE INDEX dd_runs_source_newest ON dd_runs (check_id, source_newest) WHERE source_newest IS NOT NULL;
CREATE INDEX dd_runs_reached ON dd_runs (check_id, reached_through) WHERE reached_through IS NOT NULL;
CREATE TRIGGER kind BEFORE UPDATE OF audit ON dd_runs EXECUTE FUNCTION dd_refuse_edit();

-- Each window's slot has a row. Audits share one row per revision, since each replaces the last.
-- The columns from failing_since on describe a series of failures, and a PASS clears them.
ALTER TABLE dd_effective_attempts
    ADD audit boolean NOT NULL DEFAULT false,
    ADD accepted boolean NOT NULL DEFAULT false,
    ADD failing_since timestamptz, -- by the planner's clock
    ADD last_failed_at timestamptz, -- by the backend's clock
    ADD unconfirmed_run_id uuid, -- the FAIL that awaits its confirmation
    ADD confirmed boolean NOT NULL DEFAULT false, -- a FAIL at this slot was sent
    ADD announced boolean NOT NULL DEFAULT false, -- any failure of the series was sent
    DROP CONSTRAINT dd_effective_attempts_pkey,
    ADD PRIMARY KEY (check_id, audit, scheduled_for);

UPDATE dd_effective_attempts e
SET failing_since = r.planned_at, last_failed_at = r.finished_at, confirmed = e.status = 'FAIL', announced = true
FROM dd_runs r
WHERE e.status <> 'PASS' AND r.run_id = e.run_id;

DROP INDEX dd_effective_unresolved;
CREATE INDEX dd_effective_unresolved ON dd_effective_attempts (check_id, audit, window_start)
    WHERE status <> 'PASS' AND NOT accepted;
CREATE INDEX dd_effective_failing_since ON dd_effective_attempts (check_id, failing_since)
    WHERE failing_since IS NOT NULL;
CREATE INDEX dd_effective_last_failed ON dd_effective_attempts (check_id, last_failed_at)
    WHERE last_failed_at IS NOT NULL;
CREATE INDEX dd_effective_unconfirmed ON dd_effective_attempts (check_id) WHERE unconfirmed_run_id IS NOT NULL;

ALTER TABLE dd_coverage_state
    ADD audit_passed_at timestamptz, -- by the backend's clock, what the last audit that passed speaks of
    ADD overlap_start timestamptz, -- where a window over all history began, if not at -infinity
    ADD replica_note text; -- from the last run that compared anything

-- A failed audit can block a revision that has no window yet.
ALTER TABLE dd_coverage_events ALTER coverage_start DROP NOT NULL, ALTER verified_through DROP NOT NULL;

-- One row per FAIL that somebody has waived.
CREATE TABLE dd_acceptances (
    run_id uuid PRIMARY KEY REFERENCES dd_runs,
    check_id uuid NOT NULL REFERENCES dd_checks,
    remediation_reference text NOT NULL,
    accepted_by text NOT NULL,
    accepted_at timestamptz NOT NULL DEFAULT clock_timestamp()
);
CREATE INDEX dd_acceptances_check ON dd_acceptances (check_id);
CREATE TRIGGER kept BEFORE UPDATE OR DELETE OR TRUNCATE ON dd_acceptances EXECUTE FUNCTION dd_refuse_edit();

-- What an audit leaves for the next one; see ddprobe/ledger/fingerprints.h. This is no history:
-- a lineage keeps the row of its last finished audit, and of any that is running.
CREATE TABLE dd_fingerprints (
    run_id uuid PRIMARY KEY REFERENCES dd_runs,
    lineage_id uuid NOT NULL,
    salt bytea NOT NULL,
    basis text NOT NULL, -- stands for the columns that went into the fingerprints
    complete boolean NOT NULL, -- no difference is left out
    entries bytea NOT NULL
);
CREATE INDEX dd_fingerprints_lineage ON dd_fingerprints (lineage_id);

REVOKE ALL ON FUNCTION dd_compared FROM PUBLIC;
