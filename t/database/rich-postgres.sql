-- A schema with every kind of structure, in the spellings that a dump and restore changes most.
CREATE EXTENSION btree_gist;
CREATE SCHEMA audit;
CREATE TYPE mood AS ENUM ('glad', 'it''s fine', 'sad');
CREATE TYPE span AS RANGE (subtype = float8);
CREATE DOMAIN positive AS numeric(9,2) NOT NULL DEFAULT 1 CHECK (VALUE > 0);
CREATE DOMAIN small_positive AS positive CHECK (VALUE < 1000);
CREATE SEQUENCE invoice_numbers START 1000 CACHE 20;
CREATE SEQUENCE never_used START 5;
CREATE SEQUENCE countdown INCREMENT -1;
CREATE SEQUENCE wheel MAXVALUE 3 CYCLE;

CREATE TABLE people (
    id serial PRIMARY KEY,
    "Full Name" varchar(40) NOT NULL DEFAULT 'nobody',
    email text CHECK (email ~ '^[^@]+@' AND email NOT LIKE '%\_%'),
    kind varchar(10) DEFAULT 'user' CHECK (kind IN ('user', 'admin')),
    age smallint CHECK (age BETWEEN 0 AND 150 AND age <> 13 OR age IS NULL),
    feeling mood DEFAULT 'glad',
    history mood[],
    boss int REFERENCES people ON DELETE SET NULL DEFERRABLE INITIALLY DEFERRED,
    joined timestamptz(3) DEFAULT now(),
    seen timestamp DEFAULT (now() AT TIME ZONE 'utc'),
    initial text GENERATED ALWAYS AS (substring("Full Name" FROM 1 FOR 1)) STORED,
    profile jsonb DEFAULT '{"a": [1, 2]}',
    CHECK (extract(year FROM seen) > 1999 AND (kind NOT IN ('x', 'y') OR age NOT BETWEEN 1 AND 2 OR boss = -1))
);
CREATE UNIQUE INDEX ON people (lower(email)) WHERE kind IN ('user', 'admin');
CREATE INDEX ON people ("Full Name" varchar_pattern_ops, age DESC) INCLUDE (kind);
CREATE INDEX ON people USING gin (profile jsonb_path_ops);
INSERT INTO people ("Full Name", email) VALUES ('Ann', 'ann@a'), ('Bob', 'bob@b');

CREATE TABLE orders (
    id bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    person int NOT NULL REFERENCES people ON DELETE CASCADE ON UPDATE RESTRICT,
    invoice text DEFAULT 'INV-' || nextval('invoice_numbers'),
    ticket int DEFAULT nextval('countdown'),
    price small_positive,
    during tstzrange,
    UNIQUE NULLS NOT DISTINCT (person, invoice),
    EXCLUDE USING gist (person WITH =, during WITH &&)
);
INSERT INTO orders (person) VALUES (1), (1), (2);
ALTER TABLE orders ADD CONSTRAINT later CHECK (id > 2) NOT VALID;

CREATE TABLE events (id serial, at date NOT NULL, person int REFERENCES people, PRIMARY KEY (id, at))
    PARTITION BY RANGE (at);
CREATE TABLE events_old PARTITION OF events FOR VALUES FROM ('2000-01-01') TO ('2020-01-01');
CREATE TABLE events_new PARTITION OF events DEFAULT;
CREATE INDEX events_new_person ON events_new (person);
INSERT INTO events (at) VALUES ('2010-01-01'), ('2030-01-01');
CREATE TABLE audit.notes (event int, at date, FOREIGN KEY (event, at) REFERENCES events MATCH FULL);

CREATE TABLE animals (id serial, name text NOT NULL CHECK (name <> ''));
CREATE TABLE dogs (breed text) INHERITS (animals);
INSERT INTO dogs (name) VALUES ('Rex'), ('Fido');

CREATE FUNCTION touch() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE FUNCTION twice(int) RETURNS int LANGUAGE sql AS 'SELECT 2 * $1';
CREATE FUNCTION twice(mood) RETURNS text LANGUAGE sql AS 'SELECT $1::text || $1';
CREATE PROCEDURE audit.tidy() LANGUAGE sql AS 'SELECT 1';
CREATE TRIGGER touch BEFORE UPDATE ON people FOR EACH ROW EXECUTE FUNCTION touch();
CREATE TRIGGER touch BEFORE UPDATE ON events FOR EACH ROW EXECUTE FUNCTION touch();
CREATE VIEW admins AS SELECT id FROM people WHERE kind = 'admin';
CREATE TRIGGER add INSTEAD OF INSERT ON admins FOR EACH ROW EXECUTE FUNCTION touch();
CREATE MATERIALIZED VIEW totals AS SELECT person, count(*) FROM orders GROUP BY person;
CREATE UNIQUE INDEX ON totals (person);
CREATE MATERIALIZED VIEW someday AS SELECT 1 AS one WITH NO DATA;
CREATE FOREIGN DATA WRAPPER nowhere;
CREATE SERVER far FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE remote (id int) SERVER far;
SELECT lo_from_bytea(70001, 'a picture'), lo_create(70002), lo_from_bytea(70003, repeat('x', 1100000)::bytea);
