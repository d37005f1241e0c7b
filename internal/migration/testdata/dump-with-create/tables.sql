CREATE TABLE ord (id int PRIMARY KEY, cents int);
CREATE TABLE pay (id int PRIMARY KEY);
ALTER TABLE pay OWNER TO app;
