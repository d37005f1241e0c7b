ALTER TABLE ticket RENAME id TO number;
