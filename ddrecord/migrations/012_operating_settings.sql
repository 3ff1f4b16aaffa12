-- Makes the current revisions within project.scope equal to project.checks, which maps each
-- check's name to its config_hash, definition and operating settings.
--
-- A check that is gone from the project is deactivated, unless its tap is among
-- project.unread_taps: a file that could not be read says nothing of its checks. A null in that
-- list is a tap whose id is unknown, which could be any.
CREATE OR REPLACE FUNCTION dd_import(project jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    wanted jsonb := project->'checks';
    only_tap text := project->'scope'->>'tap';
    only_target text := project->'scope'->>'target';
    unread_taps jsonb := coalesce(project->'unread_taps', '[]');
    retired uuid[];
    was_blocked uuid[];
    adjusted bigint;
    added bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('ddtools'), hashtext('import'));

    was_blocked := ARRAY(SELECT check_id FROM dd_current_coverage WHERE coverage_status = 'BLOCKED');
    WITH ended AS (
        UPDATE dd_checks SET retired_at = clock_timestamp()
        WHERE is_current AND tap_id = coalesce(only_tap, tap_id) AND target_id = coalesce(only_target, target_id)
          AND (wanted ? full_check_name OR NOT (unread_taps ? tap_id OR unread_taps @> '[null]'))
          AND (wanted->full_check_name->>'config_hash', wanted->full_check_name->'definition')
              IS DISTINCT FROM (config_hash, definition)
        RETURNING check_id
    )
    SELECT array_agg(check_id) INTO retired FROM ended;

    UPDATE dd_checks SET operating = wanted->full_check_name->'operating'
    WHERE is_current AND operating <> wanted->full_check_name->'operating';
    GET DIAGNOSTICS adjusted = ROW_COUNT;

    WITH missing AS MATERIALIZED (
        SELECT gen_random_uuid() AS new_id, name, item, item->'definition' AS new_definition
        FROM jsonb_each(wanted) AS listed (name, item)
        WHERE NOT EXISTS (SELECT FROM dd_checks WHERE full_check_name = name COLLATE "C" AND is_current)
    ), begun AS (
        INSERT INTO dd_checks (check_id, full_check_name, revision, lineage_id, target_id, tap_id,
                               config_hash, definition, operating, verifies_rows)
        SELECT new_id, name,
               (SELECT coalesce(max(revision), 0) + 1 FROM dd_checks WHERE full_check_name = name COLLATE "C"),
               coalesce((SELECT lineage_id FROM dd_checks
                         WHERE full_check_name = name COLLATE "C"
                           AND dd_compared(definition) = dd_compared(new_definition) LIMIT 1), new_id),
               new_definition->>'target_id', new_definition->>'tap_id', item->>'config_hash', new_definition,
               item->'operating', NOT new_definition->'checks' <@ '["schema_compatibility"]'
        FROM missing
        RETURNING check_id
    )
    INSERT INTO dd_coverage_state (check_id) SELECT check_id FROM begun;
    GET DIAGNOSTICS added = ROW_COUNT;

    RETURN json_build_object('added', added, 'adjusted', adjusted, 'retired', (
        SELECT coalesce(json_agg(json_build_object(
            'check', c.full_check_name, 'revision', c.revision, 'superseded', wanted ? c.full_check_name,
            'blocked', c.check_id = ANY (was_blocked),
            'inherited', EXISTS (SELECT FROM dd_inherited_failures WHERE check_id = c.check_id)
        ) ORDER BY c.full_check_name), '[]')
        FROM dd_checks c WHERE c.check_id = ANY (retired)));
END $$;
