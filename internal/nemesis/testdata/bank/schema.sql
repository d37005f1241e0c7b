CREATE TABLE branch (id int PRIMARY KEY, name text NOT NULL);
CREATE TABLE account (id int PRIMARY KEY, branch int NOT NULL, token bigint NOT NULL, version bigint NOT NULL);
CREATE TABLE card (account int, number int, token bigint NOT NULL, PRIMARY KEY (account, number));
ALTER TABLE account REPLICA IDENTITY FULL;
INSERT INTO branch SELECT n, 'branch ' || n FROM generate_series(0, 3) n;

-- Rows that the application never touches, so that each load has something to miss.
INSERT INTO account SELECT n, n % 4, n, 0 FROM generate_series(1000, 1299) n;

-- The trigger runs under the row's lock, so the journal lists each account's changes in commit order.
CREATE SEQUENCE version;
CREATE TABLE journal (seq bigserial PRIMARY KEY, xid bigint DEFAULT txid_current(), account int, op text, token bigint);
CREATE FUNCTION keep_journal() RETURNS trigger LANGUAGE plpgsql AS $$
DECLARE r account := CASE WHEN TG_OP = 'DELETE' THEN OLD ELSE NEW END;
BEGIN
    INSERT INTO journal (account, op, token) VALUES (r.id, lower(TG_OP), r.token);
    RETURN NULL;
END $$;
CREATE TRIGGER journal AFTER INSERT OR UPDATE OR DELETE ON account FOR EACH ROW EXECUTE FUNCTION keep_journal();

CREATE VIEW document AS
SELECT a.id::text AS key, json_build_object('branch', b.name, 'token', a.token,
       'cards', ARRAY(SELECT token FROM card WHERE account = a.id ORDER BY number))::text AS value
FROM account a LEFT JOIN branch b ON b.id = a.branch;
