-- From here on, migrations hold only tables and data. Today's functions and views are loaded from
-- ddrecord/functions/ afterwards. Those that triggers or users may depend on are replaced in place.
DROP FUNCTION dd_unbroken_through, dd_observe, dd_update_coverage, dd_refuse, dd_run_of, dd_lock_revision,
    dd_retry_after, dd_close, dd_is_abandoned, dd_obstacle, dd_full_scan_obstacle, dd_check_succession,
    dd_insert_run, dd_open, dd_claim, dd_sign_of_life, dd_check_pass, dd_finish_unclaimed, dd_finish_claimed,
    dd_finish, dd_import, dd_compared, dd_cover_by_windows, dd_cover_by_audits, dd_store_coverage,
    dd_coverage_of, dd_has_full_scan, dd_window_fits, dd_latest_attempt, dd_effective_attempt, dd_may_retry,
    dd_needs_confirming, dd_make_effective, dd_waive, dd_accept, dd_recall_fingerprints,
    dd_store_fingerprints, dd_replace_fingerprints, dd_selected, dd_unresolved, dd_clock,
    dd_revision_fields, dd_attempt_fields, dd_outcome_fields;

-- The parts of each revision's table, which together always cover it. See functions/parts.sql.
CREATE TABLE dd_parts (
    check_id uuid NOT NULL REFERENCES dd_checks,
    part_id integer NOT NULL,
    member jsonb, -- the names of its table, in a check of the table "*"
    axis text, -- what the span is a range of; NULL for a whole table
    span int8range NOT NULL DEFAULT '(,)',
    pace bigint, -- the rows that ddprobe would put in one part
    is_due boolean NOT NULL DEFAULT true, -- the current audit has not come to it
    run_id uuid, -- the last run over it that finished
    cut_by uuid, -- the run that left it over
    source_seconds double precision NOT NULL DEFAULT 0, -- of its runs in the last audit
    proven_at timestamptz, -- what its last run that passed or was accepted speaks of
    passed_at timestamptz, -- likewise by the backend's clock, and for a pass alone
    PRIMARY KEY (check_id, part_id)
);
CREATE SEQUENCE dd_part_ids AS integer;

ALTER TABLE dd_runs
    ADD part_id integer NOT NULL DEFAULT 0,
    ADD asked_at timestamptz, -- when an audit was planned, by the backend's clock
    ADD last_stamp timestamptz, -- the window reaches back to this, if it is before its start
    DROP CONSTRAINT dd_runs_status_check,
    ADD CONSTRAINT dd_runs_status_check CHECK (status IN ('RUNNING', 'PASS', 'PENDING', 'FAIL', 'ERROR')),
    DROP CONSTRAINT dd_runs_attempt,
    ADD CONSTRAINT dd_runs_attempt UNIQUE (check_id, scheduled_for, audit, part_id, attempt);
CREATE TRIGGER extent BEFORE UPDATE OF part_id, last_stamp ON dd_runs EXECUTE FUNCTION dd_refuse_edit();

DROP INDEX dd_runs_running, dd_runs_audits, dd_runs_source_newest, dd_runs_reached;
CREATE UNIQUE INDEX dd_runs_running ON dd_runs (check_id, audit, part_id, scheduled_for) WHERE status = 'RUNNING';
CREATE INDEX dd_runs_asked ON dd_runs (asked_at, started_at) WHERE asked_at IS NOT NULL;
CREATE INDEX dd_runs_unreached ON dd_runs (check_id, source_newest)
    WHERE source_newest > coalesce(reached_through, '-infinity');

ALTER TABLE dd_results
    DROP CONSTRAINT dd_results_status_check,
    ADD CONSTRAINT dd_results_status_check CHECK (status IN ('PASS', 'PENDING', 'FAIL', 'ERROR', 'SKIPPED'));

-- Each part has a row, in place of the one that all of a revision's audits shared. The two
-- references to dd_runs go, since without an index of its own each would make pruning quadratic.
ALTER TABLE dd_effective_attempts
    ADD part_id integer NOT NULL DEFAULT 0,
    ADD pending_since timestamptz, -- in a series of PENDING runs, the earliest time that is not proven
    ADD fingerprints uuid, -- the run whose fingerprints the next one is given
    DROP CONSTRAINT dd_effective_attempts_run_id_fkey,
    DROP CONSTRAINT dd_effective_attempts_pkey,
    ADD PRIMARY KEY (check_id, audit, part_id, scheduled_for);
CREATE INDEX dd_effective_pending ON dd_effective_attempts (check_id) WHERE pending_since IS NOT NULL;
CREATE INDEX dd_effective_fingerprints ON dd_effective_attempts (fingerprints) WHERE fingerprints IS NOT NULL;

ALTER TABLE dd_coverage_events DROP CONSTRAINT dd_coverage_events_run_id_fkey, ALTER run_id DROP NOT NULL;

-- The state no longer needs old runs, so that they can be pruned.
ALTER TABLE dd_coverage_state
    ADD observed tstzmultirange NOT NULL DEFAULT '{}', -- the windows that have a finished run
    ADD passed tstzmultirange NOT NULL DEFAULT '{}', -- those that ever passed or were accepted
    ADD last_stamp timestamptz, -- the newest on the source that a window has compared
    ADD reached_through timestamptz, -- the greatest of dd_runs, and that run's target_newest
    ADD target_newest timestamptz,
    ADD audit_slot timestamptz, -- of the current audit
    ADD audit_began timestamptz, -- by the backend's clock
    ADD proven_at timestamptz, -- the earliest of the parts', once each has one
    ADD source_server text,
    ADD target_server text,
    ADD moved_at timestamptz; -- when a side was last found to be another database

-- The checks in a tap's file that the last import could not read.
CREATE TABLE dd_unread_checks (
    full_check_name text COLLATE "C" PRIMARY KEY,
    target_id text NOT NULL,
    tap_id text NOT NULL
);

-- The gates that closed with no FAIL to show for it, and of which somebody has been told.
CREATE TABLE dd_announced_gates (
    full_check_name text COLLATE "C" PRIMARY KEY,
    announced_at timestamptz NOT NULL DEFAULT clock_timestamp()
);

INSERT INTO dd_parts (check_id, part_id, is_due, run_id, source_seconds, proven_at, passed_at)
SELECT s.check_id, 0, e.run_id IS NULL, e.run_id,
       (SELECT coalesce(max(source_seconds), 0) FROM dd_results WHERE run_id = e.run_id),
       audits.proven_at, s.audit_passed_at
FROM dd_coverage_state s
LEFT JOIN dd_effective_attempts e ON e.check_id = s.check_id AND e.audit
LEFT JOIN (
    SELECT check_id, max(as_of) AS proven_at FROM dd_runs
    WHERE audit AND (status = 'PASS' OR run_id IN (SELECT run_id FROM dd_acceptances)) GROUP BY check_id
) audits ON audits.check_id = s.check_id;

UPDATE dd_coverage_state s
SET (observed, passed) = (
        SELECT coalesce(range_agg(tstzrange(window_start, window_end)), '{}'),
               coalesce(range_agg(tstzrange(window_start, window_end)) FILTER (WHERE status = 'PASS' OR accepted), '{}')
        FROM dd_effective_attempts WHERE check_id = s.check_id AND NOT audit),
    (last_stamp, audit_slot) = (
        SELECT max(least(source_newest, window_end)) FILTER (WHERE NOT audit AND source_newest IS NOT NULL),
               max(scheduled_for) FILTER (WHERE audit)
        FROM dd_runs WHERE check_id = s.check_id),
    (reached_through, target_newest) = (
        SELECT reached_through, target_newest FROM dd_runs
        WHERE check_id = s.check_id AND reached_through IS NOT NULL ORDER BY reached_through DESC LIMIT 1),
    proven_at = (SELECT proven_at FROM dd_parts WHERE check_id = s.check_id);

UPDATE dd_effective_attempts e SET fingerprints = f.run_id
FROM dd_fingerprints f JOIN dd_runs r USING (run_id)
WHERE e.audit AND e.check_id = r.check_id AND r.status <> 'RUNNING';

-- A fingerprint grows from 24 bytes to 40, and the new ones start as zero.
UPDATE dd_fingerprints
SET entries = decode(regexp_replace(encode(entries, 'hex'), '.{48}', '\&' || repeat('0', 32), 'g'), 'hex');

-- Only counts and checksums show that rows arrived.
ALTER TABLE dd_checks DISABLE TRIGGER identity, DISABLE TRIGGER retired;
UPDATE dd_checks SET verifies_rows = false WHERE NOT definition->'checks' ?| '{row_count,row_checksum}';
ALTER TABLE dd_checks ENABLE TRIGGER identity, ENABLE TRIGGER retired;
