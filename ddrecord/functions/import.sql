-- What a revision compares: its definition without the timeouts, the limits and the schedule. The
-- revisions of a check that compare the same things form a lineage, named after the first of them.
CREATE OR REPLACE FUNCTION dd_compared(definition jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE
RETURN definition - ARRAY['statement_timeout_seconds', 'row_limit', 'limit', 'print_rows',
                          'frequency', 'window_start_seconds', 'window_end_seconds', 'initial_full_scan',
                          'grace_seconds', 'recheck_delay_seconds', 'recheck_rounds'];

-- Whether new operating settings point a side at another database than the old ones did.
CREATE OR REPLACE FUNCTION dd_points_elsewhere(old jsonb, new jsonb) RETURNS boolean LANGUAGE sql IMMUTABLE AS $$
    SELECT coalesce(old->'source_place' <> new->'source_place' OR old->'target_place' <> new->'target_place', false)
$$;

-- The new operating settings. A place that the importing host could not tell is still the old one.
CREATE OR REPLACE FUNCTION dd_new_operating(old jsonb, new jsonb) RETURNS jsonb LANGUAGE sql IMMUTABLE AS $$
    SELECT jsonb_strip_nulls(jsonb_build_object('source_place', old->'source_place', 'target_place', old->'target_place')) || new
$$;

-- Adds a check's next revision. It takes over what the last one knew of the databases, so that a
-- move cannot be hidden behind a change of something else.
CREATE OR REPLACE FUNCTION dd_add_revision(name text, item jsonb) RETURNS void LANGUAGE plpgsql AS $$
DECLARE
    id uuid := gen_random_uuid();
    defined jsonb := item->'definition';
    last record;
BEGIN
    SELECT * INTO last FROM dd_checks JOIN dd_coverage_state USING (check_id)
    WHERE full_check_name = name COLLATE "C" ORDER BY revision DESC LIMIT 1;
    INSERT INTO dd_checks (check_id, full_check_name, revision, lineage_id, target_id, tap_id,
                           config_hash, definition, operating, verifies_rows)
    VALUES (id, name, coalesce(last.revision, 0) + 1,
            coalesce((SELECT lineage_id FROM dd_checks
                      WHERE full_check_name = name COLLATE "C" AND dd_compared(definition) = dd_compared(defined) LIMIT 1), id),
            defined->>'target_id', defined->>'tap_id', item->>'config_hash', defined,
            dd_new_operating(last.operating, item->'operating'), defined->'checks' ?| '{row_count,row_checksum}');
    INSERT INTO dd_coverage_state (check_id, source_server, target_server, moved_at)
    VALUES (id, last.source_server, last.target_server,
            CASE WHEN dd_points_elsewhere(last.operating, item->'operating') THEN clock_timestamp()
                 WHEN last.proven_at IS NULL THEN last.moved_at END);
    INSERT INTO dd_parts (check_id, part_id) VALUES (id, 0);
END $$;

-- Makes the current revisions within project.scope equal to project.checks, which maps each
-- check's name to its config_hash, definition and operating settings.
--
-- A check that is gone from the project is deactivated, unless its tap is among
-- project.unread_taps: a file that could not be read says nothing of its checks. A null in that
-- list is a tap whose id is unknown, which could be any. Those checks are noted as unread, and so
-- are project.unread_checks, which may never have been imported.
CREATE OR REPLACE FUNCTION dd_import(project jsonb) RETURNS json
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, public, pg_temp AS $$
DECLARE
    wanted jsonb := project->'checks';
    scope jsonb := project->'scope';
    unread_taps jsonb := coalesce(project->'unread_taps', '[]');
    kept dd_checks;
    retired uuid[];
    was_blocked uuid[];
    adjusted bigint := 0;
    added bigint;
BEGIN
    PERFORM pg_advisory_xact_lock(hashtext('ddtools'), hashtext('import'));

    was_blocked := ARRAY(SELECT check_id FROM dd_current_coverage WHERE coverage_status = 'BLOCKED');
    WITH ended AS (
        UPDATE dd_checks SET retired_at = clock_timestamp()
        WHERE is_current AND dd_is_selected(scope, full_check_name, target_id, tap_id)
          AND (wanted ? full_check_name OR NOT (unread_taps ? tap_id OR unread_taps @> '[null]'))
          AND (wanted->full_check_name->>'config_hash', wanted->full_check_name->'definition')
              IS DISTINCT FROM (config_hash, definition)
        RETURNING check_id
    )
    SELECT array_agg(check_id) INTO retired FROM ended;

    FOR kept IN SELECT * FROM dd_checks
                WHERE is_current AND operating <> dd_new_operating(operating, wanted->full_check_name->'operating')
    LOOP
        UPDATE dd_checks SET operating = dd_new_operating(operating, wanted->full_check_name->'operating')
        WHERE check_id = kept.check_id;
        IF dd_points_elsewhere(kept.operating, wanted->kept.full_check_name->'operating') THEN
            PERFORM dd_move(kept.check_id, clock_timestamp());
            PERFORM dd_update_coverage(kept, NULL, false);
        END IF;
        adjusted := adjusted + 1;
    END LOOP;

    SELECT count(dd_add_revision(name, item)::text) INTO added FROM jsonb_each(wanted) AS listed (name, item)
    WHERE NOT EXISTS (SELECT FROM dd_checks WHERE full_check_name = name COLLATE "C" AND is_current);

    DELETE FROM dd_unread_checks WHERE dd_is_selected(scope, full_check_name, target_id, tap_id);
    INSERT INTO dd_unread_checks
    SELECT full_check_name, target_id, tap_id FROM dd_selected(scope) WHERE is_current AND NOT wanted ? full_check_name
    UNION ALL
    SELECT name, split_part(name, '/', 1), split_part(name, '/', 2)
    FROM jsonb_array_elements_text(project->'unread_checks') name
    ON CONFLICT DO NOTHING;
    DELETE FROM dd_announced_gates
    WHERE full_check_name NOT IN (SELECT full_check_name FROM dd_checks WHERE is_current
                                  UNION SELECT full_check_name FROM dd_unread_checks);

    RETURN json_build_object('added', added, 'adjusted', adjusted, 'retired', (
        SELECT coalesce(json_agg(json_build_object(
            'check', c.full_check_name, 'revision', c.revision, 'superseded', wanted ? c.full_check_name,
            'blocked', c.check_id = ANY (was_blocked),
            'inherited', EXISTS (SELECT FROM dd_inherited_failures WHERE check_id = c.check_id)
        ) ORDER BY c.full_check_name), '[]')
        FROM dd_checks c WHERE c.check_id = ANY (retired)));
END $$;
