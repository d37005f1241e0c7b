CREATE TABLE keyed (region text, code text, note text, PRIMARY KEY (region, code));
CREATE TABLE links (keyed_code text, keyed_region text, day date, no int, PRIMARY KEY (keyed_code, day),
    FOREIGN KEY (keyed_region, keyed_code) REFERENCES keyed);
CREATE TABLE keyless (note text);
CREATE TABLE keyless_full (note text);
ALTER TABLE keyless_full REPLICA IDENTITY FULL;
CREATE TABLE deferred (id int PRIMARY KEY DEFERRABLE);
CREATE TABLE split (id int PRIMARY KEY, note text) PARTITION BY HASH (id);
CREATE TABLE split_0 PARTITION OF split FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE TABLE parent (id int PRIMARY KEY, size int);
CREATE TABLE parent_child (PRIMARY KEY (id)) INHERITS (parent);
