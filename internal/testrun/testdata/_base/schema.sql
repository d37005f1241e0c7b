CREATE ROLE app;
CREATE TABLE ord (id serial PRIMARY KEY, cents int DEFAULT current_setting('shop.cents')::int);
GRANT SELECT ON ord TO app, analyst;
INSERT INTO ord (cents) VALUES (1);
ALTER DATABASE :DBNAME SET shop.cents = 5;
