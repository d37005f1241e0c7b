ALTER TABLE buyer DROP town_id;
