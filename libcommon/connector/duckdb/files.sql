-- Makes the view dd_files of the files in the variable `listed`, whose names all start with `base`
-- characters that the user gave. Folders in that part are neither hidden nor partitions.

-- As in Spark, a partition is not hidden even if its column starts with _.
SET VARIABLE files = (
    SELECT coalesce(list(file ORDER BY file), error('no file matches'))
    FROM unnest(getvariable('listed')) AS listed (file)
    WHERE NOT regexp_matches(substr(file, getvariable('base') + 1), '(^|/)([.]|_[^=/]*/|_[^/]*$)'));

-- Each name is read as a glob again, and p[1] must not stand for p1.
CREATE MACRO dd_pattern(file) AS regexp_replace(file, '[*?[]', '[\0]', 'g');
SET VARIABLE patterns = [dd_pattern(file) FOR file IN getvariable('files')];

-- Delta Lake, Hudi, Iceberg and Spark's streams keep files that are no longer, or not yet, part of the
-- table. A file that was named by itself is taken as it is.
SET VARIABLE logs = (
    SELECT coalesce(list(DISTINCT dd_pattern(folder) || log), [dd_pattern(getvariable('files')[1]) || '/*'])
    FROM (SELECT DISTINCT array_to_string(parts[:depth], '/') AS folder
          FROM (SELECT string_split(file, '/') AS parts, unnest(range(1, len(parts))) AS depth
                FROM unnest(getvariable('files')) AS listed (file) WHERE length(file) > getvariable('base'))),
         unnest(['/_delta_log/*', '/.hoodie/*', '/metadata/snap-*.avro', '/_spark_metadata/*']) AS logs (log));
SELECT error('only the log in ' || parse_dirpath(file) || ' says which files belong to the table')
FROM glob(getvariable('logs'));

SET allowed_paths = getvariable('files') || getvariable('patterns');
SET enable_external_access = false;
-- This cache would grow with the table.
SET enable_external_file_cache = false;

-- A file's schema is a tree, listed depth first. `waiting` counts the fields that are announced and
-- not yet listed, so it reaches a new low at each column.
CREATE TABLE dd_fields AS
WITH listed AS (
    SELECT *, row_number() OVER () AS place, coalesce(num_children, 0) AS children
    FROM parquet_schema(getvariable('patterns'))
), counted AS (
    SELECT *, sum(children - 1) OVER earlier AS waiting,
           count(*) FILTER (children = 0) OVER earlier AS leaf
    FROM listed
    WINDOW earlier AS (PARTITION BY file_name ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
), marked AS (
    SELECT *, coalesce(waiting < min(waiting) OVER earlier, true) AS is_column
    FROM counted WHERE waiting IS NOT NULL
    WINDOW earlier AS (PARTITION BY file_name ORDER BY place ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING)
)
SELECT file_name, name, type, converted_type, repetition_type, precision, scale, leaf, children, is_column,
       coalesce(logical_type, '') AS logical_type,
       -- Spark counts in microseconds, although it writes them as INT96.
       (type = 'INT96' AND file_name NOT IN (SELECT file_name FROM parquet_kv_metadata(getvariable('patterns'))
                                             WHERE key = 'org.apache.spark.version'))
           OR (logical_type LIKE '%NANOS=Nano%' AND logical_type NOT LIKE 'TimestampType(isAdjustedToUTC=0%') AS may_lose_nanoseconds,
       lower(last_value(if(is_column, name, NULL) IGNORE NULLS) OVER (PARTITION BY file_name ORDER BY place)) AS column_name
FROM marked;

-- DuckDB casts a column of all the files to one type. That rounds where some are floats and others
-- exact, or where the exact ones need over 38 digits between them; and between two kinds below, it
-- parses or cuts. The fields of lists and structs share names, so each file's fields of one name are
-- taken together.
WITH field AS (
    SELECT file_name, column_name, type IN ('FLOAT', 'DOUBLE') AS floats,
           if(lower(name) IN ('item', 'array', 'array_element'), 'element', lower(name)) AS name,
           coalesce(scale, 0) AS places,
           coalesce(nullif(precision, 0) - places, CASE type WHEN 'INT32' THEN 10 WHEN 'INT64' THEN 20 END) AS digits,
           CASE WHEN children > 0 AND repetition_type = 'REPEATED' THEN NULL
                WHEN children > 0 THEN coalesce(converted_type, 'struct')
                WHEN converted_type IN ('UTF8', 'ENUM', 'JSON') OR logical_type LIKE 'StringType%' THEN 'text'
                WHEN type LIKE '%BYTE_ARRAY' AND converted_type IS NULL AND logical_type = '' THEN 'bytes'
                WHEN NOT is_column AND logical_type LIKE 'Time%' THEN (logical_type LIKE '%UTC=1%')::VARCHAR END AS kind
    FROM dd_fields WHERE logical_type NOT LIKE 'NullType%'
), file AS (
    SELECT file_name, column_name, name, list_sort(list((floats, digits, places, kind))) AS types,
           list_sort(list(DISTINCT kind) FILTER (kind IS NOT NULL)) AS kinds,
           bool_or(floats) AS floats, max(digits) AS digits, max(places) AS places
    FROM field GROUP BY file_name, column_name, name
)
SELECT error(concat('column ', column_name, ' has types that cannot be read as one without rounding, in ',
                    arg_min(file_name, types), ' and ', arg_max(file_name, types)))
FROM file GROUP BY column_name, name
HAVING count(DISTINCT types) > 1
   AND ((bool_or(floats) AND max(digits) IS NOT NULL) OR max(digits) + max(places) > 38 OR count(DISTINCT kinds) > 1);

-- Columns are matched by name, since otherwise each file would be cast to the types of the first.
CREATE VIEW dd_files AS
FROM read_parquet(getvariable('patterns'), union_by_name = true, hive_partitioning = false, filename = 'dd_file');

-- The value of a partition, from a file's name alone, so that a condition on it can skip the file.
CREATE MACRO dd_folder(file, pattern) AS nullif(
    url_decode(substr(nullif(regexp_extract(substr(file, getvariable('base') + 1), pattern, 1), ''), 2)),
    '__HIVE_DEFAULT_PARTITION__');

-- A folder's value in the type of a column; or NULL, if that would round it or cut off a time.
CREATE MACRO dd_exactly(value, typed) AS if(
    TRY_CAST(value AS DOUBLE) <> TRY_CAST(TRY(cast_to_type(value, typed))::VARCHAR AS DOUBLE)
        OR TRY_CAST(value AS TIMESTAMP) <> TRY_CAST(TRY(cast_to_type(value, typed))::VARCHAR AS TIMESTAMP),
    NULL, TRY(cast_to_type(value, typed)));

CREATE TABLE dd_partitions AS
WITH folder AS (
    SELECT file, unnest(regexp_extract_all('/' || substr(file, getvariable('base') + 1).replace('/', '//'), '/([^=/]+)=[^/]*/', 1)) AS spelled
    FROM unnest(getvariable('files')) AS listed (file)
), named AS (
    SELECT file, url_decode(spelled) AS name, '(?i)(?:^|/)' || regexp_escape(spelled) || '(=[^/]*)/' AS pattern,
           (file, lower(name)) IN (SELECT (file_name, column_name) FROM dd_fields) AS is_in_file,
           dd_folder(file, pattern) AS value
    FROM folder
)
SELECT min(name) AS name, '"' || replace(min(name), '"', '""') || '"' AS quoted,
       'dd_folder(dd_file, ''' || replace(min(pattern), '''', '''''') || ''')' AS folder,
       list(file) FILTER (is_in_file) AS holders, bool_and(is_in_file) AS is_in_all,
       lower(min(name)) IN (SELECT column_name FROM dd_fields) AS is_in_some,
       bool_and(value IS NOT DISTINCT FROM TRY_CAST(value AS DATE)::VARCHAR) AND count(value) > 0 AS is_date,
       list(DISTINCT value) FILTER (value IS NOT NULL) AS spellings,
       if(count(*) > count(DISTINCT file), error('two folders of one file are partitions by ' || min(name)), true) AS is_sound
FROM named GROUP BY lower(name);

-- A condition on a cast would skip no file, so the dates are looked up.
SET VARIABLE days = (
    SELECT map(list(day), list(day::DATE))
    FROM (SELECT DISTINCT unnest(spellings) AS day FROM dd_partitions WHERE is_date));
