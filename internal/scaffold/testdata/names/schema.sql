CREATE SCHEMA "Back Office";
CREATE TABLE "Back Office"."Order's Lines" (
    "LineNo" int PRIMARY KEY, "unit price" text, unit_price text, "2nd" text, "Größe" text, "名前" text NOT NULL, "in" text,
    "no" text, op text, "a: b #c" text, "say ""hi"" \ it's" text, U&"two\000Alines" text NOT NULL, "HTTPStatus" int);
ALTER TABLE "Back Office"."Order's Lines" REPLICA IDENTITY FULL;
CREATE TABLE "注文" (id int PRIMARY KEY, event_id int REFERENCES "Back Office"."Order's Lines");
CREATE TABLE back_office_order_s_lines (id int PRIMARY KEY);
