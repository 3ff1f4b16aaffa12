-- Awkward values of every kind, for conformance-table.
SET sql_mode = 'ALLOW_INVALID_DATES';
CREATE TABLE t (
    n int PRIMARY KEY, flag tinyint(1), big bigint unsigned, filled int(5) zerofill, exact decimal(65, 30),
    single float, twice double, rounded double(8, 2), note text, padded char(5), western varchar(9) CHARACTER SET latin1,
    feeling enum('sad', 'it''s ok'), members set('b', 'a'), fixed binary(3), bytes blob, bits bit(64), one bit(1),
    born year, day date, clock time(6), wall datetime(3), instant timestamp(6) NULL, document json, spot point
);
INSERT INTO t (n) VALUES (1);
INSERT INTO t VALUES
    (2, 2, 18446744073709551615, 42, -0.000000000000000000000000000001,
     0.1, 1.7976931348623157e308, 1.1, 'it''s \\ é😀\n', 'a b', 'é€',
     'it''s ok', 'a,b', x'00', x'00ff27', 18446744073709551615, 1,
     2155, '0001-01-01', '-838:59:58.5', '9999-12-31 23:59:59.999', '1970-01-01 00:00:01.000001', '{"b": 1.5, "a": [null, "é"]}', POINT(1.5, -2)),
    (3, 0, 0, 0, 0,
     -3.4e38, 5e-324, 0, '', '', '',
     'sad', '', '', '', 0, 0,
     0, '2024-02-29', '00:00', '2026-01-01', '2038-01-19 03:14:07', '""', POINT(0, 0));
