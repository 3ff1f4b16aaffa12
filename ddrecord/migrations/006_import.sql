-- Makes the current revisions within project.scope equal to project.checks, which maps each
-- check's name to its config_hash and definition.
CREATE FUNCTION dd_import(project jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    wanted jsonb := project->'checks';
    only_tap text := project->'scope'->>'tap';
    only_target text := project->'scope'->>'target';
    retired json;
    added bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('ddtools'), hashtext('import'));

    WITH ended AS (
        UPDATE dd_checks SET retired_at = clock_timestamp()
        WHERE is_current AND tap_id = coalesce(only_tap, tap_id) AND target_id = coalesce(only_target, target_id)
          AND wanted->full_check_name IS DISTINCT FROM
              jsonb_build_object('config_hash', config_hash, 'definition', definition)
        RETURNING check_id, full_check_name, revision
    )
    SELECT coalesce(json_agg(json_build_object(
               'check', full_check_name, 'revision', revision, 'superseded', wanted ? full_check_name,
               'blocked', coverage_status = 'BLOCKED') ORDER BY full_check_name), '[]')
    INTO retired FROM ended JOIN dd_coverage_state USING (check_id);

    WITH begun AS (
        INSERT INTO dd_checks (full_check_name, revision, target_id, tap_id, config_hash, definition, verifies_rows)
        SELECT name, coalesce(latest.revision, 0) + 1, item->'definition'->>'target_id',
               item->'definition'->>'tap_id', item->>'config_hash', item->'definition',
               NOT item->'definition'->'checks' <@ '["schema_compatibility"]'
        FROM jsonb_each(wanted) AS listed (name, item)
        LEFT JOIN (SELECT full_check_name, max(revision) AS revision, bool_or(is_current) AS is_current
                   FROM dd_checks GROUP BY full_check_name) latest ON latest.full_check_name = name
        WHERE latest.is_current IS NOT TRUE
        RETURNING check_id
    )
    INSERT INTO dd_coverage_state (check_id) SELECT check_id FROM begun;
    GET DIAGNOSTICS added = ROW_COUNT;

    RETURN json_build_object('added', added, 'retired', retired);
END $$;

REVOKE ALL ON FUNCTION dd_import FROM PUBLIC;
