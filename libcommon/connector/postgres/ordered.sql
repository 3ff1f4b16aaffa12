-- Without statistics, numbers and times are taken to grow as rows are added.
SELECT attname
FROM pg_catalog.pg_attribute a
WHERE attrelid = pg_catalog.to_regclass($2) AND attnum > 0
  AND coalesce(
      (SELECT abs(correlation) > 0.8 FROM pg_catalog.pg_stats s
       WHERE tablename = $4 AND s.attname = a.attname
         AND schemaname = (SELECT nspname FROM pg_catalog.pg_namespace n WHERE n.oid =
                           (SELECT relnamespace FROM pg_catalog.pg_class c WHERE c.oid = attrelid))
       LIMIT 1),
      (SELECT typcategory IN ('N', 'D') FROM pg_catalog.pg_type t WHERE t.oid = atttypid))
