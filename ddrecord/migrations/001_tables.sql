-- Windows are half-open. One that reaches back over all history starts at -infinity.

-- One row per revision of a check.
CREATE TABLE dd_checks (
    check_id uuid PRIMARY KEY DEFAULT gen_random_uuid(),
    full_check_name text COLLATE "C" NOT NULL,
    revision integer NOT NULL CHECK (revision >= 1),
    target_id text NOT NULL,
    tap_id text NOT NULL,
    config_hash text NOT NULL,
    definition jsonb NOT NULL,
    verifies_rows boolean NOT NULL,
    created_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    retired_at timestamptz,
    is_current boolean NOT NULL GENERATED ALWAYS AS (retired_at IS NULL) STORED,
    UNIQUE (full_check_name, revision)
);
CREATE UNIQUE INDEX dd_checks_current ON dd_checks (full_check_name) WHERE is_current;

-- One row per attempt at a slot.
CREATE TABLE dd_runs (
    run_id uuid PRIMARY KEY,
    check_id uuid NOT NULL REFERENCES dd_checks,
    scheduled_for timestamptz NOT NULL,
    attempt integer NOT NULL CHECK (attempt >= 1),
    trigger text NOT NULL CHECK (trigger IN ('SCHEDULED', 'RETRY', 'MANUAL', 'REMEDIATION')),
    window_start timestamptz NOT NULL,
    window_end timestamptz NOT NULL,
    rerun_of_run_id uuid REFERENCES dd_runs,
    remediation_reference text,
    planned_at timestamptz NOT NULL, -- by the planner's clock, which paces retries
    claimed_by text NOT NULL,
    started_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    last_sign_of_life timestamptz NOT NULL DEFAULT clock_timestamp(),
    finished_at timestamptz,
    status text NOT NULL DEFAULT 'RUNNING' CHECK (status IN ('RUNNING', 'PASS', 'FAIL', 'ERROR')),
    reason text,
    interrupted boolean NOT NULL DEFAULT false,
    row_counts jsonb,
    CONSTRAINT dd_runs_attempt UNIQUE (check_id, scheduled_for, attempt),
    CHECK (window_start < window_end),
    CHECK ((status = 'RUNNING') = (finished_at IS NULL))
);
CREATE UNIQUE INDEX dd_runs_running ON dd_runs (check_id, scheduled_for) WHERE status = 'RUNNING';
CREATE INDEX dd_runs_remediating ON dd_runs (rerun_of_run_id) WHERE rerun_of_run_id IS NOT NULL;

CREATE TABLE dd_preflights (
    run_id uuid PRIMARY KEY REFERENCES dd_runs,
    check_id uuid NOT NULL,
    status text NOT NULL CHECK (status IN ('PASS', 'BLOCKED', 'ERROR')),
    table_rows numeric,
    row_limit numeric,
    has_leading_index boolean,
    evidence jsonb NOT NULL -- the whole verdict, with its indexes and findings
);

CREATE TABLE dd_results (
    run_id uuid NOT NULL REFERENCES dd_runs,
    position integer NOT NULL,
    check_type text NOT NULL,
    status text NOT NULL CHECK (status IN ('PASS', 'FAIL', 'ERROR', 'SKIPPED')),
    source_value text,
    target_value text,
    source_seconds double precision,
    target_seconds double precision,
    error text,
    PRIMARY KEY (run_id, check_type),
    CONSTRAINT dd_results_hold_no_keys
        CHECK (check_type NOT IN ('min_key', 'max_key') OR num_nonnulls(source_value, target_value) = 0)
);

-- The highest finished attempt of each slot.
CREATE TABLE dd_effective_attempts (
    check_id uuid NOT NULL,
    scheduled_for timestamptz NOT NULL,
    run_id uuid NOT NULL REFERENCES dd_runs,
    attempt integer NOT NULL,
    status text NOT NULL,
    window_start timestamptz NOT NULL,
    window_end timestamptz NOT NULL,
    retry_after timestamptz, -- due again once the schedule has fired after this; NULL: never
    PRIMARY KEY (check_id, scheduled_for)
);
CREATE INDEX dd_effective_unresolved ON dd_effective_attempts (check_id, window_start)
    WHERE status <> 'PASS';
CREATE INDEX dd_effective_retryable ON dd_effective_attempts (check_id)
    WHERE retry_after IS NOT NULL;

-- One row per revision: all that planning and recording need to know of its history.
CREATE TABLE dd_coverage_state (
    check_id uuid PRIMARY KEY REFERENCES dd_checks,
    coverage_status text NOT NULL DEFAULT 'PENDING'
        CHECK (coverage_status IN ('PENDING', 'CONTIGUOUS', 'BLOCKED')),
    coverage_start timestamptz,
    verified_through timestamptz,
    blocking_run_id uuid,
    verified_at timestamptz, -- when verified_through last moved; NULL while nothing is verified
    unbroken_through timestamptz, -- the first gap between windows, whatever their status
    observed_through timestamptz, -- the latest end of a window
    attempted_slots tstzmultirange NOT NULL DEFAULT '{}' -- each as [its fire, the next fire)
) WITH (fillfactor = 50);

CREATE TABLE dd_coverage_events (
    event_id bigint PRIMARY KEY GENERATED ALWAYS AS IDENTITY,
    check_id uuid NOT NULL,
    run_id uuid NOT NULL REFERENCES dd_runs,
    recorded_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    previous_status text NOT NULL,
    previous_verified_through timestamptz,
    coverage_status text NOT NULL,
    coverage_start timestamptz NOT NULL,
    verified_through timestamptz NOT NULL,
    blocking_run_id uuid
);
CREATE INDEX dd_coverage_events_check ON dd_coverage_events (check_id, event_id);

CREATE VIEW dd_current_coverage AS
SELECT c.full_check_name, s.coverage_start, s.verified_through, s.coverage_status,
       s.blocking_run_id, s.verified_at, s.observed_through,
       (SELECT status FROM dd_runs WHERE run_id = s.blocking_run_id) AS blocking_status,
       c.verifies_rows, c.target_id, c.tap_id, c.check_id, c.revision
FROM dd_checks c
JOIN dd_coverage_state s USING (check_id)
WHERE c.is_current;

CREATE VIEW dd_remediation_history AS
SELECT c.full_check_name, failed.run_id AS failed_run_id, failed.status AS failed_status,
       failed.window_start, failed.window_end, remedy.status AS remediation_status,
       remedy.remediation_reference, remedy.status = 'PASS' AS recovered,
       remedy.run_id AS remediation_run_id, remedy.attempt AS remediation_attempt,
       remedy.finished_at AS remediation_finished_at, failed.finished_at AS failed_at,
       failed.reason AS failed_reason, failed.scheduled_for, c.check_id, c.revision
FROM dd_runs remedy
JOIN dd_runs failed ON failed.run_id = remedy.rerun_of_run_id
JOIN dd_checks c ON c.check_id = failed.check_id;

-- A time as records spell it; NULL for an infinite one.
CREATE FUNCTION dd_time(instant timestamptz) RETURNS text LANGUAGE sql STABLE
RETURN rtrim(rtrim(to_char(instant AT TIME ZONE 'UTC', 'YYYY-MM-DD"T"HH24:MI:SS.US'), '0'), '.') || 'Z';
