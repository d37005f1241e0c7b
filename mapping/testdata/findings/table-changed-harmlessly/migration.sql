ALTER TABLE ticket ALTER seats TYPE bigint, DROP note, ALTER cents TYPE text, ADD vip boolean;
