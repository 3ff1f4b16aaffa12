-- A table's checks; see rules.sql. MySQL garbles one that is not all ASCII.
SELECT 'check', CONCAT('the check ', CONSTRAINT_NAME), '',
       /*!80016 REPLACE(REPLACE(REPLACE( */ CHECK_CLAUSE /*!80016 , '\\\\', '\Z'), '\\''', ''''), '\Z', '\\') */,
       NULL, NULL, NULL, 0
FROM information_schema.CHECK_CONSTRAINTS
     /*!80016 JOIN information_schema.TABLE_CONSTRAINTS USING (CONSTRAINT_SCHEMA, CONSTRAINT_NAME) */
WHERE CONSTRAINT_SCHEMA = COALESCE($3, DATABASE()) AND TABLE_NAME = $4
      /*!80016 AND CONSTRAINT_TYPE = 'CHECK' AND ENFORCED = 'YES' AND LENGTH(CHECK_CLAUSE) = CHAR_LENGTH(CHECK_CLAUSE) */
