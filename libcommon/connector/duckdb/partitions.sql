-- The statements that make the view `data` of dd_files and its partitions. A file's own column
-- counts, and must not contradict its folder. A folder's value is text, or a date if that is exact.
SELECT concat(
    string_agg(format(
        'SELECT error({0}) FROM dd_files WHERE (dd_exactly({3}, {2}) IS NULL) <> ({3} IS NULL)'
        ' OR dd_file IN (SELECT unnest(holders) FROM dd_partitions WHERE name = {1})'
        ' AND {2} IS DISTINCT FROM dd_exactly({3}, {2}) LIMIT 1;',
        '''a file contradicts its folder in column '' || ' || literal, literal, quoted, folder), '')
        FILTER (holders IS NOT NULL),
    'CREATE VIEW data AS SELECT * EXCLUDE (dd_file)',
    ' REPLACE (' || string_agg(format('coalesce({0}, cast_to_type({1}, {0})) AS {0}', quoted, folder), ', ')
        FILTER (is_in_some AND NOT is_in_all) || ')',
    string_agg(format(if(is_date, ', getvariable(''days'')[{}] AS {}', ', {} AS {}'), folder, quoted), '' ORDER BY name)
        FILTER (NOT is_in_some),
    ' FROM dd_files')
FROM (SELECT *, '''' || replace(name, '''', '''''') || '''' AS literal FROM dd_partitions)
