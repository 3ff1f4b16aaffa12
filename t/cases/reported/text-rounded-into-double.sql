-- about: a SIM number lost its last digits
-- options:
-- exit: 1
-- row: changed ["1"]
-- @source postgres
CREATE TABLE t(id int PRIMARY KEY, v text); INSERT INTO t VALUES (1,'89014103211118510721'),(2,'7');
-- @target postgres
CREATE TABLE t(id int PRIMARY KEY, v float8); INSERT INTO t VALUES (1,89014103211118510721),(2,7);
