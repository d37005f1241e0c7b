CREATE TYPE stage AS ENUM ('new', 'on hold');
CREATE DOMAIN postcode AS varchar(8);
CREATE TABLE sample (
    id uuid PRIMARY KEY, a smallint NOT NULL, b bigint, c numeric(12,2) NOT NULL, d numeric NOT NULL, e real NOT NULL,
    f double precision, g money, h boolean NOT NULL, i char(4) NOT NULL, j bytea NOT NULL, k date NOT NULL,
    l time NOT NULL, m timestamp NOT NULL, n timestamptz NOT NULL, o interval, p jsonb NOT NULL, q int[] NOT NULL,
    r numeric[], s json[], t stage, u postcode, v tsvector, w int GENERATED ALWAYS AS (a + 1) STORED);
ALTER TABLE sample REPLICA IDENTITY FULL;
COMMENT ON TABLE sample IS 'One of "each" <kind>.';
COMMENT ON COLUMN sample.c IS E'In euros,\nwith tax.';
