-- Without statistics, numbers and times are taken to grow as rows are added.
SELECT attname
FROM pg_attribute a
WHERE attrelid = subject AND attnum > 0
  AND coalesce(
      (SELECT abs(correlation) > 0.8 FROM pg_stats s
       WHERE tablename = (SELECT relname FROM pg_class WHERE oid = subject) AND s.attname = a.attname
         AND schemaname = (SELECT nspname FROM pg_namespace n WHERE n.oid =
                           (SELECT relnamespace FROM pg_class c WHERE c.oid = attrelid))
       LIMIT 1),
      (SELECT typcategory IN ('N', 'D') FROM pg_type t WHERE t.oid = atttypid))
