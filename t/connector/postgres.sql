-- Awkward values of every kind, for conformance-table.
CREATE EXTENSION hstore;
CREATE EXTENSION citext;
CREATE TYPE mood AS ENUM ('sad', 'it''s ok');
CREATE DOMAIN price AS numeric(8, 3);
CREATE TABLE t (
    n int PRIMARY KEY, small int2, big int8, exact numeric, scaled price, hundreds numeric(5, -2),
    cash money, single float4, double float8, note text, padded char(5), folded citext, feeling mood,
    id uuid, bytes bytea, flag bool, one bit(1), bits varbit, day date, clock time, wall timestamp,
    instant timestamptz, written json, document jsonb, numbers int[], words text[], days date[],
    map hstore, spot point, span interval, offset_clock timetz, host inet, stretch int4range, markup xml
);
INSERT INTO t (n) VALUES (1);
INSERT INTO t VALUES
    (2, -32768, -9223372036854775808, -0.000012300, -0.5, 12300,
     -1.25, 0.1, 1e-310, E'it''s \\ é😀\n', 'a b', 'MiXed', 'it''s ok',
     'ffffffff-0000-4000-8000-00000000000a', '\x00ff27', true, '1', '0010', '0044-03-15 BC', '24:00', '0001-01-01 00:00:00.000001 BC',
     '1969-12-31 23:59:59.5+00', '{"a": [1, "é"]}', '{"b": 1.50, "a": null}', '{{1,NULL},{3,4}}', '{"a,b","\"",NULL}', '{2026-01-01}',
     '"a b"=>"1", c=>NULL', '(1.5,-2)', '-1 year 2 days 00:00:00.5', '10:00+05:45', '10.0.0.1', '[1,5)', '<a>é</a>'),
    (3, 32767, 9223372036854775807, 1e40, 99999.999, 0,
     0, 'NaN', '-Infinity', '', '', '', 'sad',
     '00000000-0000-0000-0000-000000000000', '', false, '0', '', 'infinity', '00:00', '294276-12-31 23:59:59.999999',
     '-infinity', 'null', '""', '{}', '{""}', '{infinity}',
     '', '(0,0)', '0', '00:00+00', '::1/64', 'empty', '');
INSERT INTO t (n, exact, day, wall) VALUES (4, 'NaN', '5874897-12-31', '2000-01-01'), (5, 10000.00010, '1970-01-01', '1999-12-31 23:59:59.999999');
