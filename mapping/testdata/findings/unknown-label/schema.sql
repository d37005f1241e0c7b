CREATE TYPE stage AS ENUM ('booked', 'paid', 'used');
CREATE TABLE ticket (id int PRIMARY KEY, stage stage);
