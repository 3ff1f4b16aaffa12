-- Stop if a trigger would fire, or if there is a foreign key that ddprobe did not see.
SET @dd_why = (SELECT MAX(CASE
  WHEN EXISTS (SELECT 1 FROM information_schema.TRIGGERS
    WHERE EVENT_OBJECT_SCHEMA = place AND EVENT_OBJECT_TABLE = name AND LOCATE(LOWER(LEFT(EVENT_MANIPULATION, 1)), events))
  THEN CONCAT('a trigger on ', name, ' cannot be held off')
  WHEN known < (SELECT COUNT(*) FROM information_schema.KEY_COLUMN_USAGE
    WHERE REFERENCED_TABLE_SCHEMA = place AND REFERENCED_TABLE_NAME = name AND ORDINAL_POSITION = 1)
  THEN CONCAT('ddprobe did not see every foreign key to ', name)
  WHEN hidden /*!80000 AND CURRENT_ROLE() = 'NONE' */ AND NOT EXISTS (
    SELECT 1 FROM (SELECT GRANTEE, PRIVILEGE_TYPE, '%' AS s, '%' AS t FROM information_schema.USER_PRIVILEGES
      UNION ALL SELECT GRANTEE, PRIVILEGE_TYPE, TABLE_SCHEMA, '%' FROM information_schema.SCHEMA_PRIVILEGES
      UNION ALL SELECT GRANTEE, PRIVILEGE_TYPE, TABLE_SCHEMA, TABLE_NAME FROM information_schema.TABLE_PRIVILEGES) AS granted
    WHERE PRIVILEGE_TYPE = 'TRIGGER' AND REPLACE(GRANTEE, '''', '') = CURRENT_USER() AND place LIKE s AND name LIKE t)
  THEN CONCAT('only the TRIGGER privilege shows whether ', name, ' has triggers')
  END) FROM (SELECT COALESCE(place, DATABASE()) AS place, name, events, known, hidden FROM ($1) AS listed) AS written);
SET @dd_done = @dd_done + 0 * NULLIF(ROW_COUNT(), -1) + IF(@dd_why IS NULL, 0, NULL);
SET sql_mode = COALESCE(CONCAT('nothing was repaired: ', @dd_why), @@sql_mode);
