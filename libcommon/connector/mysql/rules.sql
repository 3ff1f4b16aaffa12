-- What binds a write to a table; see DD_SQL_RULES. MySQL runs the comments that give a version, and
-- MariaDB those marked M. No argument may stand in one, since a name could end it.
SELECT kind, name, CONCAT('`', REPLACE(owner_schema, '`', '``'), '`.`', REPLACE(owner, '`', '``'), '`') AS quoted,
       COALESCE(CONCAT('LEFT(', part, ', ', prefix, ')'), part), NULL,
       CONCAT('`', REPLACE(searched_schema, '`', '``'), '`.`', REPLACE(searched, '`', '``'), '`'),
       COALESCE(CONCAT('LEFT(', searched_part, ', ', prefix, ')'), searched_part),
       kind = 'default' AND part NOT REGEXP '^(''|_utf8mb4 X'')'
FROM (
  SELECT kind, name, owner_schema, owner, place, prefix, searched_schema, searched,
         COALESCE(expression, NULLIF(formula, ''), CONCAT('`', REPLACE(own_column, '`', '``'), '`')) AS part,
         COALESCE(CONCAT('`', REPLACE(searched_column, '`', '``'), '`'), expression) AS searched_part
  FROM (
    -- MySQL escapes an expression as if it stood between quotes.
    SELECT 'unique' AS kind, CONVERT(INDEX_NAME USING utf8mb4) AS name,
           TABLE_SCHEMA AS owner_schema, TABLE_NAME AS owner, SEQ_IN_INDEX AS place, SUB_PART AS prefix,
           CONVERT(COALESCE(/*!80013 REPLACE(REPLACE(REPLACE(EXPRESSION, '\\\\', '\Z'), '\\''', ''''), '\Z', '\\'), */ NULL)
                   USING utf8mb4) AS expression,
           COLUMN_NAME AS own_column,
           TABLE_SCHEMA AS searched_schema, TABLE_NAME AS searched, COLUMN_NAME AS searched_column
    FROM information_schema.STATISTICS
    WHERE TABLE_SCHEMA = COALESCE($3, DATABASE()) AND TABLE_NAME = $4 AND NON_UNIQUE = 0
  UNION ALL
    SELECT 'parent', CONVERT(CONSTRAINT_NAME USING utf8mb4), TABLE_SCHEMA, TABLE_NAME, ORDINAL_POSITION, NULL, NULL,
           COLUMN_NAME, REFERENCED_TABLE_SCHEMA, REFERENCED_TABLE_NAME, REFERENCED_COLUMN_NAME
    FROM information_schema.KEY_COLUMN_USAGE
    WHERE TABLE_SCHEMA = COALESCE($3, DATABASE()) AND TABLE_NAME = $4 AND REFERENCED_TABLE_NAME IS NOT NULL
  UNION ALL
    SELECT 'children', CONVERT(CONSTRAINT_NAME USING utf8mb4), TABLE_SCHEMA, TABLE_NAME, ORDINAL_POSITION, NULL, NULL,
           REFERENCED_COLUMN_NAME, TABLE_SCHEMA, TABLE_NAME, COLUMN_NAME
    FROM information_schema.KEY_COLUMN_USAGE
    WHERE TABLE_SCHEMA NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema')
      AND REFERENCED_TABLE_SCHEMA = COALESCE($3, DATABASE()) AND REFERENCED_TABLE_NAME = $4
  UNION ALL
    -- A text that a character set lacks makes any test an error. An enum's labels show a character
    -- of four bytes as a question mark.
    SELECT 'check', CONCAT('the type of column ', CONVERT(COLUMN_NAME USING utf8mb4)), '', '', 1, NULL,
           CONCAT('`', REPLACE(CONVERT(COLUMN_NAME USING utf8mb4), '`', '``'), '`', CASE
             WHEN DATA_TYPE = 'enum' THEN CONCAT(' IN ', SUBSTRING(CONVERT(COLUMN_TYPE USING utf8mb4), 5))
             WHEN DATA_TYPE = 'timestamp' THEN ' REGEXP ''^(0000|19[7-9].|2[01]..)-[^B]*$'''
             WHEN DATA_TYPE IN ('date', 'datetime') THEN ' REGEXP ''^[0-9]{4}-[^B]*$'''
             ELSE ' LIKE ''%''' END),
           NULL, NULL, NULL, NULL
    FROM information_schema.COLUMNS
    WHERE TABLE_SCHEMA = COALESCE($3, DATABASE()) AND TABLE_NAME = $4 AND LOCATE('?', COLUMN_TYPE) = 0
      AND (DATA_TYPE IN ('enum', 'timestamp', 'date', 'datetime') OR CHARACTER_SET_NAME <> 'utf8mb4')
  UNION ALL
    -- A generated column's formula is joined on below. MySQL gives a constant bare, and MariaDB as SQL.
    -- The clock is read once, since short of microseconds the rows of a repair may all get one time.
    SELECT 'default', CONVERT(COLUMN_NAME USING utf8mb4), '', '', 1, NULL, CASE
             WHEN GENERATION_EXPRESSION <> '' THEN NULL
             WHEN DATA_TYPE IN ('timestamp', 'datetime') AND UPPER(text) LIKE 'CURRENT\_TIMESTAMP%'
               THEN CONCAT('TIMESTAMP ''', NOW(), '''')
             /*!50700 WHEN EXTRA LIKE '%DEFAULT_GENERATED%'
                        THEN REPLACE(REPLACE(REPLACE(text, '\\\\', '\Z'), '\\''', ''''), '\Z', '\\')
                      WHEN CHARACTER_SET_NAME IS NOT NULL THEN CONCAT('_utf8mb4 X''', HEX(text), '''')
                      WHEN DATA_TYPE = 'bit' THEN CONCAT(text, ' + 0')
                      WHEN DATA_TYPE = 'binary' AND text LIKE '0x%' THEN RPAD(text, 2 + 2 * CHARACTER_OCTET_LENGTH, '0')
                      WHEN DATA_TYPE LIKE '%binary' AND text NOT LIKE '0x_%' THEN CONCAT('X''', HEX(text), '''')
                      WHEN DATETIME_PRECISION IS NOT NULL OR DATA_TYPE = 'date' THEN QUOTE(text) */
             ELSE text END,
           COLUMN_NAME, NULL, NULL, NULL
    FROM (SELECT c.*, CONVERT(COLUMN_DEFAULT USING utf8mb4) AS text FROM information_schema.COLUMNS c
          WHERE TABLE_SCHEMA = COALESCE($3, DATABASE()) AND TABLE_NAME = $4 LIMIT 9999) AS filled
    WHERE GENERATION_EXPRESSION <> ''
       OR (text <> 'NULL' /*!50700 OR text IS NOT NULL */)
          AND LOWER(text) NOT REGEXP '(uuid|rand|guid|nextval|sysdate)[a-z_]*[(]|timestamp[(]6'
  UNION ALL
    -- MariaDB prints the name of a sequence as nextval(`schema`.`name`).
    SELECT 'counter', CONVERT(COLUMN_NAME USING utf8mb4),
           REPLACE(SUBSTRING_INDEX(SUBSTRING(COLUMN_DEFAULT, 10), '`.`', 1), '``', '`'),
           REPLACE(SUBSTRING_INDEX(LEFT(COLUMN_DEFAULT, CHAR_LENGTH(COLUMN_DEFAULT) - 2), '`.`', -1), '``', '`'),
           1, NULL, NULL, NULL, NULL, NULL, NULL
    FROM information_schema.COLUMNS
    WHERE /*!50700 0 AND */ TABLE_SCHEMA = COALESCE($3, DATABASE()) AND TABLE_NAME = $4
      AND COLUMN_DEFAULT LIKE 'nextval(`%`.`%`)'
  UNION ALL
    SELECT 'barred', CONCAT('the trigger ', CONVERT(TRIGGER_NAME USING utf8mb4), ' cannot be held off'), '', '', 1, NULL,
           LOWER(LEFT(CONVERT(EVENT_MANIPULATION USING utf8mb4), 1)), NULL, NULL, NULL, NULL
    FROM information_schema.TRIGGERS WHERE EVENT_OBJECT_SCHEMA = COALESCE($3, DATABASE()) AND EVENT_OBJECT_TABLE = $4
  UNION ALL
    SELECT 'barred', CONCAT('the engine ', CONVERT(ENGINE USING utf8mb4), ' cannot undo a write'), '', '', 1, NULL,
           'dui', NULL, NULL, NULL, NULL
    FROM information_schema.TABLES
    WHERE TABLE_SCHEMA = COALESCE($3, DATABASE()) AND TABLE_NAME = $4
      AND ENGINE NOT IN (SELECT ENGINE FROM information_schema.ENGINES WHERE TRANSACTIONS = 'YES')
  UNION ALL
    -- MySQL hides triggers from an account without this privilege. MariaDB shows them to any writer.
    SELECT 'hidden', '', '', '', 1, NULL, NULL, NULL, NULL, NULL, NULL
    FROM DUAL
    WHERE /*M! 0 AND */ NOT EXISTS (
      SELECT 1 FROM (SELECT GRANTEE, PRIVILEGE_TYPE, '%' AS place FROM information_schema.USER_PRIVILEGES
           UNION ALL SELECT GRANTEE, PRIVILEGE_TYPE, TABLE_SCHEMA FROM information_schema.SCHEMA_PRIVILEGES) AS granted
      WHERE PRIVILEGE_TYPE = 'TRIGGER' AND REPLACE(GRANTEE, '''', '') = CURRENT_USER()
        AND COALESCE($3, DATABASE()) LIKE place)
  ) AS listed
  -- A repair may not know the value of a generated column, but it knows what that is made of. The
  -- LIMIT keeps the condition where MariaDB sees it, so that it opens no other table.
  LEFT JOIN (SELECT COLUMN_NAME, CONVERT(/*!50700 REPLACE(REPLACE(REPLACE( */ GENERATION_EXPRESSION
                    /*!50700 , '\\\\', '\Z'), '\\''', ''''), '\Z', '\\') */ USING utf8mb4) AS formula
             FROM information_schema.COLUMNS
             WHERE TABLE_SCHEMA = COALESCE($3, DATABASE()) AND TABLE_NAME = $4 LIMIT 9999) AS c
    ON COLUMN_NAME = own_column
) AS rules
ORDER BY kind, name, quoted, place
