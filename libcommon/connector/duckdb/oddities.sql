-- For each column: its name, whether it is known to hold only NULLs, the type of a decimal in it that
-- DuckDB would read as a double, and whether a time deep inside it may lose its nanoseconds.
WITH chunk AS (
    SELECT file_name, column_id AS leaf, bool_and(stats_null_count IS NOT DISTINCT FROM num_values) AS is_null
    FROM parquet_metadata(getvariable('patterns')) GROUP BY ALL
)
SELECT column_name,
       bool_and(is_column AND children = 0 AND (logical_type LIKE 'NullType%' OR coalesce(is_null, false)))
           AND column_name NOT IN (SELECT lower(name) FROM dd_partitions),
       max(format('DECIMAL({},{})', precision, scale)) FILTER (precision > 38),
       bool_or(NOT (is_column AND repetition_type <> 'REPEATED') AND may_lose_nanoseconds)
FROM dd_fields LEFT JOIN chunk USING (file_name, leaf)
GROUP BY column_name
