-- about: the byte E9 became "?", and another column sends the rows to the client
-- options:
-- exit: 1
-- row: changed ["1"]
-- @source mysql
CREATE TABLE t(id int PRIMARY KEY, v varchar(9) CHARSET ascii, j json); SET sql_mode=''; INSERT INTO t VALUES (1,_ascii x'41e9','{}');
-- @target postgres
CREATE TABLE t(id int PRIMARY KEY, v text, j jsonb); INSERT INTO t VALUES (1,'A?','{}');
