CREATE SCHEMA erp;
CREATE TABLE erp.ord_hdr (ord_no int PRIMARY KEY, cust_no int, stat_cd char(1), tot_cents int, ccy_cd char(3));
ALTER TABLE erp.ord_hdr REPLICA IDENTITY FULL;
CREATE TABLE erp.ord_ln (ord_no int, ln_no int, itm_cd text, qty int, void_flg char(1), PRIMARY KEY (ord_no, ln_no));
CREATE TABLE erp.cust_mst (cust_no int PRIMARY KEY, cust_nm text);
CREATE TABLE erp.itm_mst (itm_cd text PRIMARY KEY, itm_nm text);
CREATE TABLE erp.mail (sender text, recipients text[], body jsonb, trace text);
