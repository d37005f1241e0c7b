ALTER TABLE ticket RENAME seats TO places;
