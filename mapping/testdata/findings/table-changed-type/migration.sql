ALTER TABLE ticket ALTER cents TYPE numeric(9,2) USING cents / 100.0;
