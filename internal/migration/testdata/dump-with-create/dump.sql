CREATE DATABASE erp;
\connect erp
\ir tables.sql
