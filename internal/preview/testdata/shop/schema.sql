CREATE TABLE ord (id int PRIMARY KEY, cents int, tags text[]) PARTITION BY HASH (id);
CREATE TABLE ord_0 PARTITION OF ord FOR VALUES WITH (MODULUS 2, REMAINDER 0);
CREATE TABLE ord_1 PARTITION OF ord FOR VALUES WITH (MODULUS 2, REMAINDER 1);
CREATE TABLE line (id int PRIMARY KEY, ord_id int, product text);
CREATE TABLE visit (page text);

INSERT INTO ord SELECT n, CASE WHEN n % 100 > 0 THEN n END, CASE WHEN n % 250 = 0 THEN '{x,y}'::text[] END
FROM generate_series(1, 1000) n;
INSERT INTO line VALUES (2, 1, 'nut'), (1, 1, 'bolt <M8>'), (3, NULL, 'stray');
-- More than a preview holds in memory.
INSERT INTO line SELECT n, n / 10 + 5, repeat('x', 4000) FROM generate_series(10, 6000) n;
INSERT INTO visit VALUES ('/');
