-- A small MariaDB library, with the types that a migration most often gets wrong.
CREATE TABLE books (
    id int unsigned AUTO_INCREMENT PRIMARY KEY,
    title varchar(80) NOT NULL,
    language char(5),
    published year,
    rating enum('G', 'PG', 'PG-13'),
    features set('maps', 'index', 'large print'),
    price decimal(6,2),
    weight float,
    in_print boolean,
    signed bit(1),
    details json,
    cover blob,
    updated_at timestamp NULL
);
INSERT INTO books
SELECT seq, CONCAT('Título ', seq, ' "😀" \\'), ELT(seq % 3 + 1, 'en', 'pt-BR', NULL), 1950 + seq % 70,
       ELT(seq % 4 + 1, 'G', 'PG', 'PG-13', NULL), seq % 8, seq * 0.37, seq / 10, seq % 2, seq % 3 = 0,
       JSON_OBJECT('pages', seq, 'tags', JSON_ARRAY('é', NULL, 1.50)), UNHEX(MD5(seq)),
       TIMESTAMP '2026-03-01 00:00:00' + INTERVAL seq HOUR
FROM seq_1_to_300;

CREATE TABLE loans (
    book_id int unsigned,
    reader varchar(20),
    taken datetime(6),
    due date,
    PRIMARY KEY (book_id, reader)
);
INSERT INTO loans
SELECT seq % 300 + 1, CONCAT('reader ', seq), TIMESTAMP '2026-01-01 09:00:00.25' + INTERVAL seq MINUTE,
       DATE '2026-02-01' + INTERVAL seq DAY
FROM seq_1_to_500;

CREATE TABLE visits (door varchar(10), at time, people smallint);
INSERT INTO visits SELECT ELT(seq % 2 + 1, 'north', 'south'), SEC_TO_TIME(seq % 20 * 600), seq % 4 FROM seq_1_to_200;
