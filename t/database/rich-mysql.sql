-- Every kind of structure that MariaDB and MySQL both have.
CREATE TABLE people (
    id int unsigned AUTO_INCREMENT PRIMARY KEY,
    `Full Name` varchar(40) NOT NULL DEFAULT 'it''s \\ me',
    email varchar(80),
    kind varchar(10) DEFAULT 'user',
    age smallint DEFAULT -1,
    feeling enum('glad', 'it''s fine') DEFAULT 'glad',
    tags set('a', 'b') DEFAULT 'a,b',
    active boolean NOT NULL DEFAULT true,
    signed bit(1) DEFAULT b'1',
    balance decimal(9,2) DEFAULT 1.5,
    boss int unsigned,
    seen datetime(3) DEFAULT current_timestamp(3) ON UPDATE current_timestamp(3),
    profile json,
    story text,
    next_age int GENERATED ALWAYS AS (age + 1) STORED,
    CONSTRAINT known_kind CHECK (kind IN ('user', 'admin', 'o''dd')),
    CONSTRAINT sane_age CHECK (age BETWEEN -1 AND 150),
    UNIQUE KEY email (email),
    KEY by_name (`Full Name`(10), age DESC),
    FULLTEXT KEY story (story),
    CONSTRAINT has_boss FOREIGN KEY (boss) REFERENCES people (id) ON DELETE SET NULL
);
INSERT INTO people (email) VALUES ('ann@a'), ('bob@b');

CREATE TABLE orders (
    person int unsigned NOT NULL,
    line int NOT NULL DEFAULT (1 + 2),
    placed date DEFAULT '2020-01-01',
    PRIMARY KEY (person, line),
    CONSTRAINT `has ``owner` FOREIGN KEY (person) REFERENCES people (id) ON DELETE CASCADE ON UPDATE CASCADE
);
INSERT INTO orders (person) VALUES (1), (2);

CREATE VIEW admins AS SELECT id FROM people WHERE kind = 'admin';
CREATE TRIGGER stamp BEFORE INSERT ON orders FOR EACH ROW SET NEW.placed = '2021-01-01';
CREATE PROCEDURE tidy() SELECT 1;
CREATE FUNCTION twice(n int) RETURNS int DETERMINISTIC RETURN 2 * n;
CREATE EVENT nightly ON SCHEDULE EVERY 1 DAY DISABLE DO CALL tidy();
