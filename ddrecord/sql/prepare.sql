-- Takes the migration lock and makes sure that the schema is empty or ours.
DO $$
DECLARE
    stranger text;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('ddtools'), hashtext('migrate'));
    IF current_setting('server_version_num')::integer < 140000 THEN
        RAISE 'it needs PostgreSQL 14 or later' USING ERRCODE = 'DD001';
    END IF;
    IF EXISTS (SELECT FROM pg_tables WHERE schemaname = 'public' AND tablename = 'ddtools_migrations') THEN
        RETURN;
    END IF;
    SELECT min(relname) INTO stranger FROM pg_class
    WHERE relnamespace = to_regnamespace('public') AND relname ~ '^dd_' AND relkind IN ('r', 'p', 'v', 'm', 'f');
    IF stranger IS NOT NULL THEN
        RAISE 'it holds %, which ddtools did not create', quote_ident(stranger)
            USING ERRCODE = 'DD001', HINT = 'give ddtools a database of its own';
    END IF;
    CREATE TABLE public.ddtools_migrations (
        version integer PRIMARY KEY,
        applied_at timestamptz NOT NULL DEFAULT now()
    );
END $$
